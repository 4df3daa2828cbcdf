#pragma once

#include <memory>
#include <optional>

#include "core/limits.hpp"
#include "http/message.hpp"
#include "http/transport/socket.hpp"

namespace hymet::http {

/// Reads one connection's requests in turn. It throws a Refusal for a request that is malformed,
/// too large or too slow, and Disconnected once the client has gone; neither can be read past.
class RequestReader {
 public:
  static std::unique_ptr<RequestReader> create(Socket& socket, const Limits& limits);
  virtual ~RequestReader() = default;

  /// Returns whether another request has begun in time.
  virtual bool await_request() = 0;
  /// Waits for the rest of that request's header. Its body is read through the request.
  virtual Request next() = 0;

  /// Whether the last request, if any, has been read to its end.
  virtual bool is_done() const = 0;
  /// Whether another may follow it.
  virtual bool keeps_alive() const = 0;
  /// HTTP/1.0 has no chunks, and closes a connection unless told otherwise.
  virtual bool is_http_1_0() const = 0;
};

}  // namespace hymet::http
