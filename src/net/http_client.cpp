// A transfer moves only while its caller waits for it, so a slow reader slows the server through
// TCP, and memory stays flat without any thread of ours.

#include "net/http_client.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <system_error>

#include "core/text.hpp"
#include "net/curl_session.hpp"

namespace hymet {
namespace {

using Steady = std::chrono::steady_clock;

constexpr std::chrono::milliseconds tick(100);
constexpr long connect_milliseconds = 10'000;
/// libcurl fills this up to a hundred times before it returns, and all of that is held.
constexpr long buffer_bytes = 32 << 10;

struct UrlParts {
  explicit UrlParts(std::string_view url) {
    const std::size_t start = std::min(url.find("://"), url.size()) + 3;
    const std::size_t end = std::min(url.find_first_of("/?#", start), url.size());
    origin = url.substr(0, end);
    target = fmt::format("{}{}", url.substr(end).starts_with('/') ? "" : "/", url.substr(end));
    // A password with a bare slash puts its @ past the origin, so only a port may be shown.
    server = origin.substr(std::min(start, origin.size()));
    server.erase(0, server.rfind('@') + 1);
    const std::size_t colon = server.ends_with(']') ? std::string::npos : server.rfind(':');
    if (colon == std::string::npos) {
      server += lower_case(origin).starts_with("https") ? ":443" : ":80";
    } else if (!parse_count(std::string_view(server).substr(colon + 1))) {
      server.erase(colon);
    }
  }

  std::string origin;
  std::string target;
  std::string server;  ///< HOST:PORT, for messages.
};

/// These schemes sign in a whole connection, which must then serve nobody else.
bool signs_in_connection(const HeaderList& headers) {
  return std::ranges::any_of(headers, [](const auto& header) {
    if (lower_case(header.first) != "authorization") return false;
    const std::string value = lower_case(header.second);
    return value.starts_with("ntlm") || value.starts_with("negotiate");
  });
}

/// One request and its reply. As a stream, it is the reply's body.
class Transfer final : public Stream {
 public:
  explicit Transfer(const OutgoingRequest& request)
      : url_(request.url),
        patience_(request.patience),
        is_cancelled_(request.is_cancelled),
        upload_(request.body),
        may_repeat_(request.body == nullptr &&
                    (request.method == "GET" || request.method == "HEAD")),
        session_(CurlSession::lease(url_.origin)) {
    set_connection();
    set_credentials(request);
    set_message(request);
    set_callbacks();
    session_->start();
  }

  /// Everything of the reply but its body.
  IncomingReply read_head() {
    while (!has_head_) {
      if (!session_) fail("it closed the connection before its reply's head was complete");
      advance();
    }
    return std::move(reply_);
  }

  bool read(std::string& out) override {
    // The time that the reader took is not the server's silence.
    if (!is_waiting_) progressed_ = Steady::now();
    const auto until = Steady::now() + tick;
    while (session_ && received_.empty() && Steady::now() < until) advance();
    is_waiting_ = received_.empty();
    out += received_;
    received_.clear();
    return session_ != nullptr;
  }

 private:
  void set_connection() {
    session_->set(CURLOPT_URL, url_.origin.c_str());
    session_->set(CURLOPT_PROTOCOLS_STR, "http,https");
    session_->set(CURLOPT_PROXY, "");
    session_->set(CURLOPT_NOSIGNAL, 1L);
    session_->set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    session_->set(CURLOPT_CONNECTTIMEOUT_MS, connect_milliseconds);
    session_->set(CURLOPT_TCP_KEEPALIVE, 1L);
    session_->set(CURLOPT_BUFFERSIZE, buffer_bytes);
  }

  void set_credentials(const OutgoingRequest& request) {
    if (!request.ca_file.empty()) session_->set(CURLOPT_CAINFO, request.ca_file.c_str());
    if (request.user.empty()) return;
    session_->set(CURLOPT_USERNAME, request.user.c_str());
    session_->set(CURLOPT_PASSWORD, request.password.c_str());
  }

  void set_message(const OutgoingRequest& request) {
    session_->set(CURLOPT_REQUEST_TARGET, url_.target.c_str());
    session_->set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    if (signs_in_connection(request.headers)) session_->set(CURLOPT_FORBID_REUSE, 1L);
    if (request.method == "HEAD") {
      session_->set(CURLOPT_NOBODY, 1L);
    } else if (upload_ != nullptr) {
      session_->set(CURLOPT_UPLOAD, 1L);
      session_->set(CURLOPT_INFILESIZE_LARGE,
                    request.body_length ? static_cast<curl_off_t>(*request.body_length) : -1);
    }
    // To libcurl, `Name;` is an empty field, and `Name:` withholds one that it would add.
    for (const auto& [name, value] : request.headers) {
      add_line(value.empty() ? name + ';' : fmt::format("{}: {}", name, value));
    }
    add_line("Accept:");
    add_line("Expect:");
    session_->set(CURLOPT_HTTPHEADER, lines_.get());
  }

  void add_line(const std::string& line) {
    if (line.find_first_of("\r\n") != std::string::npos) {
      throw Error(Fault::bad_input, fmt::format("a header for {} holds a line end", url_.server));
    }
    curl_slist* const first = curl().curl_slist_append(lines_.get(), line.c_str());
    if (first == nullptr) throw std::bad_alloc();
    if (!lines_) lines_.reset(first);
  }

  void set_callbacks() {
    session_->set(CURLOPT_HEADERFUNCTION, call<&Transfer::take_header>);
    session_->set(CURLOPT_WRITEFUNCTION, call<&Transfer::take_body>);
    session_->set(CURLOPT_READFUNCTION, call<&Transfer::give_body>);
    session_->set(CURLOPT_PREREQFUNCTION, before_sending);
    for (const CURLoption data :
         {CURLOPT_HEADERDATA, CURLOPT_WRITEDATA, CURLOPT_READDATA, CURLOPT_PREREQDATA}) {
      session_->set(data, this);
    }
  }

  /// Carries exceptions around libcurl, which is C.
  template <std::size_t (Transfer::*Member)(std::span<char>)>
  static std::size_t call(char* bytes, std::size_t size, std::size_t count, void* data) {
    Transfer& self = *static_cast<Transfer*>(data);
    try {
      const std::size_t moved = (self.*Member)({bytes, size * count});
      self.progressed_ = Steady::now();
      return moved;
    } catch (...) {
      self.thrown_ = std::current_exception();
      return CURL_READFUNC_ABORT;  // The other callbacks fail on any count but their own.
    }
  }

  /// libcurl would repeat a request whose reused connection closes, though it may have been obeyed.
  static int before_sending(void* data, char* /*ip*/, char* /*own_ip*/, int /*port*/,
                            int /*own_port*/) {
    Transfer& self = *static_cast<Transfer*>(data);
    const bool is_repeat = std::exchange(self.was_sent_, true);
    return is_repeat && !self.may_repeat_ ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
  }

  std::size_t give_body(std::span<char> room) {
    while (given_ == piece_.size() && upload_ != nullptr) {
      piece_.clear();
      given_ = 0;
      if (!upload_->read(piece_)) upload_ = nullptr;
    }
    const std::size_t count = piece_.copy(room.data(), room.size(), given_);
    given_ += count;
    return count;
  }

  std::size_t take_header(std::span<char> bytes) {
    if (has_head_) return bytes.size();  // A trailer.
    std::string line(bytes.begin(), bytes.end());
    std::ranges::replace(line, '\r', ' ');
    const std::string_view text = trimmed(line);
    const std::size_t colon = text.find(':');
    if (text.empty()) {
      end_head();
    } else if ((line[0] == ' ' || line[0] == '\t') && !reply_.headers.empty()) {
      reply_.headers.back().second.append(" ").append(text);
    } else if (colon != std::string_view::npos && !text.starts_with("HTTP/")) {
      reply_.headers.emplace_back(trimmed(text.substr(0, colon)), trimmed(text.substr(colon + 1)));
    }
    return bytes.size();
  }

  void end_head() {
    long status = 0;
    curl().curl_easy_getinfo(session_->easy, CURLINFO_RESPONSE_CODE, &status);
    if (status < 200) return reply_.headers.clear();
    has_head_ = true;
    reply_.status = static_cast<int>(status);
    bool is_chunked = false;
    for (const auto& [name, value] : reply_.headers) {
      const std::string lower = lower_case(name);
      if (lower == "content-length") reply_.length = parse_count(value);
      is_chunked |= lower == "transfer-encoding";
    }
    if (is_chunked) reply_.length.reset();
  }

  std::size_t take_body(std::span<char> bytes) {
    received_.append(bytes.data(), bytes.size());
    return bytes.size();
  }

  /// Waits up to a tick for something to do, and does it.
  void advance() {
    if (std::exchange(has_begun_, true)) {
      if (was_sent_) session_->acknowledge();
      curl().curl_multi_poll(session_->multi, nullptr, 0, tick.count(), nullptr);
    }
    int count = 0;
    if (curl().curl_multi_perform(session_->multi, &count) != CURLM_OK) throw std::bad_alloc();
    if (thrown_) std::rethrow_exception(thrown_);
    if (const CURLMsg* ended = curl().curl_multi_info_read(session_->multi, &count)) {
      if (ended->data.result != CURLE_OK) fail(ended->data.result);
      return session_.reset();
    }
    const auto now = Steady::now();
    if (now - asked_ >= tick) {
      asked_ = now;
      if (is_cancelled_ && is_cancelled_()) fail("the request was abandoned");
    }
    if (patience_.count() > 0 && now - progressed_ >= patience_) {
      throw TimedOut(fmt::format("{} was silent for {:g} s", url_.server,
                                 std::chrono::duration<double>(patience_).count()));
    }
  }

  [[noreturn]] void fail(CURLcode code) const {
    if (code == CURLE_OPERATION_TIMEDOUT) {
      throw TimedOut(fmt::format("{} took no connection in time", url_.server));
    }
    long number = 0;
    curl().curl_easy_getinfo(session_->easy, CURLINFO_OS_ERRNO, &number);
    if (code == CURLE_COULDNT_CONNECT && number != 0) {
      fail(std::generic_category().message(static_cast<int>(number)));
    }
    const bool hung_up = code == CURLE_GOT_NOTHING || code == CURLE_ABORTED_BY_CALLBACK ||
                         code == CURLE_SEND_FAIL_REWIND;
    fail(hung_up ? "it closed the connection" : curl().curl_easy_strerror(code));
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw Error(Fault::unavailable,
                fmt::format("{} {}: {}", url_.server,
                            has_head_ ? "cut its reply short" : "gave no reply", cause));
  }

  struct FreeLines {
    void operator()(curl_slist* lines) const { curl().curl_slist_free_all(lines); }
  };

  UrlParts url_;
  std::chrono::microseconds patience_;
  std::function<bool()> is_cancelled_;
  std::unique_ptr<curl_slist, FreeLines> lines_;

  Stream* upload_;  ///< Null once it has ended.
  std::string piece_;
  std::size_t given_ = 0;  ///< Of piece_.
  bool may_repeat_;
  bool has_begun_ = false;
  bool was_sent_ = false;

  IncomingReply reply_;
  bool has_head_ = false;
  std::string received_;
  bool is_waiting_ = false;  ///< The last read() gave nothing.
  std::exception_ptr thrown_;
  Steady::time_point progressed_ = Steady::now();
  Steady::time_point asked_ = progressed_;

  /// Null once the reply is whole. It is last, since it may call back while it is given up.
  CurlSession::Lease session_;
};

}  // namespace

std::string server_of(std::string_view url) { return UrlParts(url).server; }

IncomingReply send_request(const OutgoingRequest& request) {
  auto transfer = std::make_unique<Transfer>(request);
  IncomingReply reply = transfer->read_head();
  reply.body = std::move(transfer);
  return reply;
}

}  // namespace hymet
