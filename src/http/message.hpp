#pragma once

// Requests and responses as the routes see them, with nothing of sockets or of Beast.

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/stream.hpp"

namespace hymet::http {

enum class Status : std::uint16_t {
  ok = 200,
  created = 201,
  accepted = 202,
  no_content = 204,
  partial_content = 206,
  not_modified = 304,
  bad_request = 400,
  unauthorized = 401,
  forbidden = 403,
  not_found = 404,
  method_not_allowed = 405,
  request_timeout = 408,
  conflict = 409,
  gone = 410,
  precondition_failed = 412,
  content_too_large = 413,
  unsupported_media_type = 415,
  range_not_satisfiable = 416,
  unprocessable_content = 422,
  too_many_requests = 429,
  header_too_large = 431,
  internal_error = 500,
  not_implemented = 501,
  bad_gateway = 502,
  unavailable = 503,
  gateway_timeout = 504,
  insufficient_storage = 507,
};

std::string_view reason_phrase(Status status);

/// Header fields, kept as they are sent: a line for each.
class Fields {
 public:
  /// Throws std::logic_error for a value with a line end, which would start another field.
  Fields& add(std::string_view name, std::string_view value);
  /// The first value under a name, in any letter case.
  std::optional<std::string_view> find(std::string_view name) const;
  std::string_view lines() const { return lines_; }

 private:
  std::string lines_;
};

class Metrics;
class Socket;

struct Request {
  std::string method;
  std::string path;   ///< Still percent-encoded.
  std::string query;  ///< Likewise; without its `?`. It may hold secrets, so it is never logged.
  Fields fields;
  /// The IP address at which the request arrived.
  std::string_view local_address;
  bool is_http_1_0 = false;
  bool is_encrypted = false;  ///< On its last hop, to this server.
  /// Nothing for a chunked body.
  std::optional<std::uint64_t> body_length = 0;
  /// No byte of it is read, or asked for with `100 Continue`, before the first call of read().
  Stream* body = nullptr;
  const Socket* socket = nullptr;
  /// Becomes true when the server waits only for its replies to end.
  const std::atomic<bool>* is_stopping = nullptr;
  const Metrics* metrics = nullptr;

  /// What those who answer it tell the metrics and the request log.
  struct Notes {
    std::string_view route = "none";  ///< This and the method are the route's own, which last.
    std::string_view method;
    std::string user;
    std::string subject;  ///< MUSIC's interface.
    int return_code = 0;  ///< MUSIC's too.
  };
  mutable Notes notes;
};

/// Whether the client itself used https, to this server or to a proxy that says so.
bool is_secure(const Request& request);

struct Response {
  Status status = Status::ok;
  Fields fields;
  std::unique_ptr<Stream> body;  ///< May be null.
  /// The body's length, if it is known beforehand.
  std::optional<std::uint64_t> length;
  /// If not null, the body starts with this, which is sent without being copied.
  std::shared_ptr<const std::string> start;
  /// Another server made it: it gets none of this one's fields, and each piece goes as it comes.
  bool is_relayed = false;
};

Response make_response(Status status, std::string_view media_type, std::unique_ptr<Stream> body);
Response json_response(Status status, std::string json);

/// Answers a request, or throws. It is called on many threads at once, and may block.
using Handler = std::function<Response(const Request&)>;

}  // namespace hymet::http
