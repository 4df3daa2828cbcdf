// The only file that includes Beast, which is slow to compile.

#include "http/transport/request_reader.hpp"

#include <fmt/core.h>

#include <boost/beast/http/basic_parser.hpp>
#include <cstring>

#include "core/text.hpp"
#include "http/problem.hpp"

namespace hymet::http {
namespace {

namespace beast = boost::beast;
using std::chrono::seconds;

/// Fills in a request's header, then appends its body to wherever `body` points.
class Parser final : public beast::http::basic_parser<true> {
 public:
  Parser() {
    // The reader counts the header's bytes, and the routes count the body's.
    header_limit(UINT32_MAX);
    body_limit(boost::none);
  }

  Request request;
  bool is_http_1_0 = false;
  std::string* body = nullptr;

 private:
  using Text = beast::string_view;
  using Failure = beast::error_code;

  void on_request_impl(beast::http::verb /*verb*/, Text method, Text target, int version,
                       Failure& /*failure*/) override {
    const std::size_t mark = std::min(target.find('?'), target.size());
    request.method = method;
    request.path = target.substr(0, mark);
    request.query = target.substr(std::min(mark + 1, target.size()));
    is_http_1_0 = version == 10;
  }
  void on_field_impl(beast::http::field field, Text name, Text value, Failure& failure) override {
    if (is_header_done()) return;  // A trailer comes after the guards have looked.
    if (field == beast::http::field::host && request.fields.find("Host")) {
      failure = beast::http::error::bad_field;
    }
    if (field == beast::http::field::transfer_encoding && !beast::iequals(value, "chunked")) {
      failure = beast::http::error::bad_transfer_encoding;
    }
    request.fields.add(name, value);
  }
  std::size_t on_body_impl(Text bytes, Failure& /*failure*/) override {
    body->append(bytes);
    return bytes.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t /*left*/, Text bytes, Failure& failure) override {
    return on_body_impl(bytes, failure);
  }

  // NOLINTBEGIN(readability-named-parameter)
  void on_response_impl(int, Text, int, Failure&) override {}
  void on_header_impl(Failure&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, Failure&) override {}
  void on_chunk_header_impl(std::uint64_t, Text, Failure&) override {}
  void on_finish_impl(Failure&) override {}
  // NOLINTEND(readability-named-parameter)
};

class BeastReader final : public RequestReader, Stream {
 public:
  BeastReader(Socket& socket, const Limits& limits)
      : socket_(socket), limits_(limits), local_address_(socket.local_address()) {}

  bool await_request() override {
    if (!unparsed().empty()) return true;
    if (buffer_.size() != small_buffer) std::string(small_buffer, '\0').swap(buffer_);
    start_ = end_ = 0;
    return receive(seconds(parser_ ? limits_.idle_seconds : limits_.header_seconds));
  }

  Request next() override {
    parser_.emplace();
    read_header(std::chrono::steady_clock::now() + seconds(limits_.header_seconds));

    Request request = std::move(parser_->request);
    request.local_address = local_address_;
    request.is_http_1_0 = is_http_1_0();
    request.is_encrypted = socket_.is_encrypted();
    request.body = this;
    request.body_length = parser_->content_length().value_or(0);
    if (parser_->chunked()) request.body_length.reset();
    owes_continue_ = !is_done() && !is_http_1_0() &&
                     lower_case(request.fields.find("Expect").value_or("")) == "100-continue";
    return request;
  }

  bool is_done() const override { return !parser_ || parser_->is_done(); }
  bool keeps_alive() const override { return is_done() && parser_->keep_alive(); }
  bool is_http_1_0() const override { return parser_->is_http_1_0; }

 private:
  static constexpr std::size_t small_buffer = 4 << 10;
  static constexpr std::size_t body_buffer = 128 << 10;

  void read_header(Deadline deadline) {
    for (std::size_t parsed = 0;;) {
      // Some clients end a body with a line end that its length does not count.
      if (!parser_->got_some() && unparsed().starts_with("\r\n")) start_ += 2;
      parsed += parse();
      const bool is_whole = parser_->is_header_done();
      check_header_size(parsed + (is_whole ? 0 : unparsed().size()));
      if (is_whole) return;
      if (!receive(time_until(deadline))) time_out("header_seconds", limits_.header_seconds);
    }
  }

  bool read(std::string& out) override {
    const seconds patience(limits_.idle_seconds);
    if (std::exchange(owes_continue_, false)) {
      socket_.send({"HTTP/1.1 100 Continue\r\n\r\n"}, patience);
    }
    parser_->body = &out;
    parser_->eager(true);
    while (!is_done() && parse() == 0) {
      check_header_size(unparsed().size());  // Of a chunk, or of the trailer.
      if (parser_->content_length_remaining().value_or(body_buffer) > small_buffer) {
        buffer_.resize(std::max(buffer_.size(), body_buffer));
      }
      if (!receive(patience)) time_out("idle_seconds", limits_.idle_seconds);
    }
    return !is_done();
  }

  std::string_view unparsed() const { return {buffer_.data() + start_, end_ - start_}; }

  /// Gives the parser what has been received, and returns how much it took.
  std::size_t parse() {
    if (unparsed().empty()) return 0;
    beast::error_code failure;
    const std::size_t taken = parser_->put({unparsed().data(), unparsed().size()}, failure);
    if (failure && failure != beast::http::error::need_more) {
      throw Refusal(Status::bad_request,
                    fmt::format("the request is not valid HTTP/1.1: {}", failure.message()),
                    socket_.is_encrypted()
                        ? "Write a space in a URL as %20."
                        : "Use http:// rather than https://, and write a space in a URL as %20.");
    }
    start_ += taken;
    return taken;
  }

  /// Returns whether anything came in time.
  bool receive(milliseconds patience) {
    if (start_ > 0) std::memmove(buffer_.data(), unparsed().data(), unparsed().size());
    end_ -= std::exchange(start_, 0);
    if (end_ == buffer_.size()) buffer_.resize(end_ * 2);
    const auto count = socket_.receive(std::span(buffer_).subspan(end_), patience);
    end_ += count.value_or(0);
    return count.has_value();
  }

  void check_header_size(std::size_t size) const {
    if (size <= limits_.header_bytes) return;
    throw Refusal(Status::header_too_large,
                  fmt::format("the URL and headers pass the limit header_bytes, which is {}",
                              limits_.header_bytes),
                  "Send less, or raise it under [limits] in hymet.toml.");
  }

  [[noreturn]] static void time_out(std::string_view limit, std::uint64_t value) {
    throw Refusal(Status::request_timeout,
                  fmt::format("the request stalled past the limit {}, which is {}", limit, value),
                  "Send it again, or raise the limit under [limits] in hymet.toml.");
  }

  Socket& socket_;
  const Limits& limits_;
  std::string local_address_;
  std::optional<Parser> parser_;
  bool owes_continue_ = false;
  std::string buffer_;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
};

}  // namespace

std::unique_ptr<RequestReader> RequestReader::create(Socket& socket, const Limits& limits) {
  return std::make_unique<BeastReader>(socket, limits);
}

}  // namespace hymet::http
