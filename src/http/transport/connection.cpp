#include "http/transport/connection.hpp"

#include <fmt/core.h>

#include <array>
#include <ctime>
#include <stdexcept>

#include "core/text.hpp"
#include "http/problem.hpp"
#include "http/transport/request_reader.hpp"

namespace hymet::http {
namespace {

using std::chrono::seconds;

/// How a response is to be sent, which its request decides.
struct Manner {
  bool omits_body = false;
  bool is_http_1_0 = false;
  bool keeps_alive = false;
};

/// A response on its way out.
class Delivery {
 public:
  /// Produces the start of the body, so that a small one goes in one write with its length, and an
  /// early failure can still be given its status.
  Delivery(Response response, bool omits_body) : response_(std::move(response)) {
    if (omits_body && (response_.length || response_.is_relayed)) return;
    produce();
    if (!response_.body && !response_.length) response_.length = start().size() + piece_.size();
  }

  /// Returns whether the connection can be used again.
  bool send(Socket& socket, Manner manner, milliseconds patience) {
    manner.omits_body |= has_no_content();
    const bool is_delimited = response_.length || has_no_content();
    const bool is_chunked = !is_delimited && !manner.is_http_1_0;
    manner.keeps_alive &= is_delimited || is_chunked;
    std::string head = format_head(manner, is_chunked);
    if (manner.omits_body) {
      socket.send({head}, patience);
      return manner.keeps_alive;
    }
    // A reply that is cut off lacks its last chunk or some of its length. One that has neither can
    // be told from a whole one only by a reset.
    const bool ends_by_closing = !response_.length && !is_chunked;
    if (ends_by_closing) socket.reset_on_close(true);
    // The next piece is produced only once the client has taken this one.
    for (;; head.clear(), produce()) {
      const bool is_last = !response_.body;
      const std::size_t size = start().size() + piece_.size();
      check_length(sent_ + size, is_last);
      std::string_view chunk_end;
      if (is_chunked && size != 0) {
        head += fmt::format("{:x}\r\n", size);
        chunk_end = "\r\n";
      }
      socket.send({head, start(), piece_, chunk_end, is_chunked && is_last ? "0\r\n\r\n" : ""},
                  patience);
      sent_ += size;
      response_.start.reset();
      if (is_last) break;
    }
    if (ends_by_closing) socket.reset_on_close(false);
    return manner.keeps_alive;
  }

  Status status() const { return response_.status; }
  const Response& response() const { return response_; }
  std::uint64_t sent() const { return sent_; }

 private:
  std::string_view start() const { return response_.start ? *response_.start : std::string_view(); }

  bool has_no_content() const {
    return status() == Status::no_content || status() == Status::not_modified;
  }

  void produce() {
    constexpr std::size_t worth_a_write = 64 << 10;
    piece_.clear();
    while (response_.body && piece_.size() < worth_a_write) {
      if (!response_.body->read(piece_)) response_.body.reset();
      if (response_.is_relayed) break;
    }
  }

  void check_length(std::uint64_t produced, bool is_last) const {
    const std::uint64_t promised = response_.length.value_or(produced);
    if (produced > promised || (is_last && produced < promised)) {
      throw std::logic_error("a body differs from its declared length");
    }
  }

  std::string format_head(Manner manner, bool is_chunked) const {
    std::string head = fmt::format("HTTP/1.1 {} {}\r\n{}", static_cast<int>(status()),
                                   reason_phrase(status()), response_.fields.lines());
    if (!response_.is_relayed) {
      // The last two fields keep other sites' pages from loading a reply as a script or an image.
      head.append("Date: ")
          .append(date_now())
          .append(
              "\r\nX-Content-Type-Options: nosniff\r\nCross-Origin-Resource-Policy: "
              "same-origin\r\n");
    }
    if (is_chunked) head += "Transfer-Encoding: chunked\r\n";
    if (response_.length && !has_no_content()) {
      head.append("Content-Length: ").append(std::to_string(*response_.length)).append("\r\n");
    }
    if (!manner.keeps_alive) head += "Connection: close\r\n";
    if (manner.keeps_alive && manner.is_http_1_0) head += "Connection: keep-alive\r\n";
    head += "\r\n";
    return head;
  }

  Response response_;  ///< Its body is dropped once it has been produced to the end.
  std::string piece_;
  std::uint64_t sent_ = 0;  ///< Bytes of the body.
};

class Connection {
 public:
  Connection(Socket& socket, Site& site)
      : socket_(socket), site_(site), reader_(RequestReader::create(socket, site.limits)) {}

  void serve(const std::exception* refusal) {
    try {
      if (site_.log_request) peer_ = socket_.peer_address();
      if (site_.certificate != nullptr && !socket_.encrypt(*site_.certificate, header_deadline())) {
        return refuse(Refusal(Status::bad_request, "this port speaks TLS, not plain HTTP",
                              "Use https:// rather than http://."));
      }
      if (refusal != nullptr) return refuse(*refusal);
      while (reader_->await_request() && answer()) {
      }
      socket_.stop_sending(seconds(site_.limits.idle_seconds));
      if (!reader_->is_done()) discard_input();
    } catch (const std::exception& failure) {
      if (dynamic_cast<const Disconnected*>(&failure) == nullptr) log(failure);
    }
  }

 private:
  Deadline header_deadline() const {
    return std::chrono::steady_clock::now() + seconds(site_.limits.header_seconds);
  }

  void refuse(const std::exception& failure) {
    turn_away(socket_, failure);
    discard_input();
  }

  /// Returns whether to wait for another request.
  bool answer() {
    request_ = {};
    started_.reset();
    Delivery delivery = prepare();
    const Manner manner{is_head(), reader_->is_http_1_0(),
                        reader_->keeps_alive() && !site_.is_stopping};
    bool keeps_alive = false;
    try {
      keeps_alive = delivery.send(socket_, manner, seconds(site_.limits.idle_seconds));
    } catch (...) {
      record(delivery, false);
      throw;
    }
    record(delivery, true);
    if (!site_.has_worked) site_.has_worked = true;
    return keeps_alive;
  }

  Delivery prepare() {
    try {
      request_ = reader_->next();
      started_ = std::chrono::steady_clock::now();
      request_.metrics = &site_.metrics;
      request_.socket = &socket_;
      request_.is_stopping = &site_.is_stopping;
      return {site_.handler(request_), is_head()};
    } catch (const Disconnected&) {
      throw;
    } catch (const std::exception& failure) {
      Delivery delivery(problem(failure), is_head());
      if (delivery.status() >= Status::internal_error) log(failure);
      return delivery;
    }
  }

  void record(const Delivery& delivery, bool is_whole) {
    const auto now = std::chrono::steady_clock::now();
    const Micros duration = (now - started_.value_or(now)) / std::chrono::microseconds(1);
    const Exchange exchange{request_,        peer_,    delivery.response(),
                            delivery.sent(), duration, is_whole};
    site_.metrics.count(exchange);
    if (site_.log_request) site_.log_request(exchange);
  }

  /// Closing with input unread resets the connection, and a client that is still sending would
  /// never see why it was refused.
  void discard_input() {
    const Deadline deadline = header_deadline();
    std::string waste(64 << 10, '\0');
    while (!site_.is_stopping && socket_.receive(waste, time_until(deadline))) {
    }
  }

  bool is_head() const { return request_.method == "HEAD"; }

  void log(const std::exception& failure) const {
    site_.log(fmt::format("{} {}: {}", request_.method, in_quotes(request_.path), failure.what()));
  }

  Socket& socket_;
  Site& site_;
  std::unique_ptr<RequestReader> reader_;
  std::string peer_;
  Request request_;
  std::optional<Deadline> started_;  ///< When its headers had been read.
};

}  // namespace

std::string_view date_now() {
  thread_local std::time_t written = 0;
  thread_local std::array<char, 32> text{};
  if (const std::time_t now = std::time(nullptr); now != written) {
    std::tm parts{};
    (void)std::strftime(text.data(), text.size(), "%a, %d %b %Y %T GMT", gmtime_r(&now, &parts));
    written = now;
  }
  return text.data();
}

void serve_connection(Socket& socket, Site& site, const std::exception* refusal) {
  Connection(socket, site).serve(refusal);
}

void turn_away(Socket& socket, const std::exception& failure) {
  Delivery(problem(failure), false).send(socket, {}, milliseconds(0));
  socket.stop_sending(milliseconds(0));
}

}  // namespace hymet::http
