#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "backends/redis/connection.hpp"

namespace hymet::redis {

/// One server or Sentinel, with its pool of connections. It is up from a probe that succeeds until
/// the next failure. Safe to share between threads. Failures throw Outage.
class Server {
 public:
  Server(RedisAddress address, RedisLogin login, int database);

  const RedisAddress& address() const { return address_; }
  /// `HOST:PORT`
  std::string name() const;
  bool is_up() const;

  /// A call that may bring the server up. It alone looks up the name, so no request may make it.
  Response probe(Command command);
  /// A call on a pooled connection. A failure takes the server down, and probes leave it so for a
  /// while: longer each time if it keeps passing them and then failing requests.
  Response call(Command command, Deadline& deadline, std::string* value = nullptr);
  /// A connection for the caller to keep.
  Connection connect(Deadline& deadline) const;

 private:
  Connection connect_to(const Endpoint& endpoint, Deadline& deadline) const;
  Response bring_up(Command command);
  std::optional<Connection> take_idle();
  Response call_pooled(Command command, Deadline& deadline, std::string* value = nullptr);

  const RedisAddress address_;
  const RedisLogin login_;
  const int database_;

  mutable std::mutex mutex_;          // guards all below
  std::optional<Endpoint> endpoint_;  ///< Known while it is up.
  std::vector<Connection> idle_;
  std::chrono::milliseconds rest_{0};
  Instant rests_until_;
  std::string rest_cause_;
};

}  // namespace hymet::redis
