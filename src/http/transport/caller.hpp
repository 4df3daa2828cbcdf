#pragma once

#include "http/message.hpp"
#include "http/transport/socket.hpp"

namespace hymet::http {

/// What Request::body is, for a request that came over a connection.
class Caller : public Stream {
 public:
  virtual const Socket& socket() const = 0;
};

/// The connection of a request that a RequestReader made.
inline const Socket& socket_of(const Request& request) {
  return dynamic_cast<const Caller&>(*request.body).socket();
}

}  // namespace hymet::http
