#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "backends/redis/monitor.hpp"
#include "cache/entry.hpp"

namespace hymet::redis {

/// The name under which Redis holds an entry.
std::string redis_key(const CacheKey& key);

/// Sends entries to the master from a thread of its own. What it cannot send, or has no room to
/// queue, it drops. Safe to share between threads.
class Writer {
 public:
  struct Write {
    CacheKey key;
    std::shared_ptr<const Entry> entry;
    Instant expires;
  };

  explicit Writer(std::shared_ptr<Monitor> monitor);
  /// Gives the queue a moment to drain, then stops the monitor, for which the thread may be
  /// waiting.
  ~Writer();

  void add(Write write);

 private:
  void run();
  /// False if there is no master that takes it.
  bool send(const Write& write);
  void set(const Write& write);

  const std::shared_ptr<Monitor> monitor_;

  // The thread's own.
  std::shared_ptr<Server> master_;
  std::optional<Connection> connection_;  ///< To master_.
  bool is_refused_ = false;

  std::mutex mutex_;  // guards the three below
  std::condition_variable changed_;
  std::deque<Write> queue_;  ///< A write stays at the front while it is being sent.
  std::size_t queued_bytes_ = 0;
  bool is_stopped_ = false;

  std::thread thread_;
};

}  // namespace hymet::redis
