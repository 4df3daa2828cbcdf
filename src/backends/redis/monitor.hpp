#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>

#include "backends/redis/discovery.hpp"

namespace hymet::redis {

/// Surveys the servers every second on a thread of its own, and logs the loss and the return of the
/// master. Safe to share between threads.
class Monitor {
 public:
  /// The thread shares ownership and is never joined, since a name lookup cannot be interrupted.
  static std::shared_ptr<Monitor> start(const RedisConfig& config);
  void stop();

  /// What the last survey found. Only in the monitor's first moments does this wait for one, so
  /// that a short command can have a hit.
  std::shared_ptr<const Topology> topology();
  /// Asks for a survey now.
  void hurry();
  /// The master according to a survey that begins after this call. Null if there is none, or if
  /// stop() comes first.
  std::shared_ptr<Server> rediscover();

 private:
  void run(const RedisConfig& config);
  void publish(Topology found);

  const Instant started_ = now();
  std::mutex mutex_;  // guards all below
  std::condition_variable changed_;
  std::shared_ptr<const Topology> topology_ = std::make_shared<Topology>();
  /// Counts of surveys.
  std::uint64_t wanted_ = 0;
  std::uint64_t begun_ = 0;
  std::uint64_t finished_ = 0;
  bool is_stopped_ = false;
};

}  // namespace hymet::redis
