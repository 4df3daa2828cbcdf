#pragma once

// Each connection has a thread of its own, which reads a request, does its work and writes the
// reply. So nothing is handed between threads, slow work holds up no other connection, a slow
// reader slows only its own stream, and concurrent writes wait side by side for one group commit.

#include "http/transport/connection.hpp"
#include "http/transport/socket.hpp"

namespace hymet::http {

/// Serves until `stop_descriptor` is readable. It then closes the listener and the idle
/// connections, and gives the replies under way a few seconds. Work that has begun always finishes.
void run_server(Listener listener, Site& site, int stop_descriptor);

}  // namespace hymet::http
