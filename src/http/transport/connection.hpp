#pragma once

#include <atomic>
#include <functional>
#include <string_view>

#include "core/limits.hpp"
#include "http/message.hpp"
#include "http/operation/metrics.hpp"
#include "http/transport/socket.hpp"

namespace hymet::http {

/// What all of a server's connections share.
struct Site {
  Handler handler;
  Limits limits;
  /// Hears of the server's own failures, a line at a time, from any thread.
  std::function<void(std::string_view)> log;
  /// If set, hears of each request as its reply ends, from any thread.
  std::function<void(const Exchange&)> log_request;
  /// If set, connections speak TLS.
  Certificate* certificate = nullptr;
  Metrics metrics;
  /// Once set, each connection ends after its present request.
  std::atomic<bool> is_stopping = false;
  /// Set as each request ends, for whoever wants to notice a lull.
  std::atomic<bool> has_worked = false;
};

/// The present time as a header gives it. It lasts until this thread's next call.
std::string_view date_now();

/// Answers a connection's requests until it ends, on the caller's thread. If there is a `refusal`,
/// that is the only answer.
void serve_connection(Socket& socket, Site& site, const std::exception* refusal = nullptr);

/// Answers with a failure before any request has been read, without waiting on the client.
void turn_away(Socket& socket, const std::exception& failure);

}  // namespace hymet::http
