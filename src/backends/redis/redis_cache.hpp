#pragma once

// Redis as the cache's shared tier.
//
// - A request only ever reads, from a server that was up when last tried, under one Deadline.
//   Discovery and name lookup belong to the Monitor, and writing to the Writer.
// - A server that fails a request gets no other until a probe finds it well.
// - Freshness is the keys' business, so a replica that lags or an old snapshot can only cause a
// miss.

#include <atomic>
#include <mutex>

#include "backends/redis/writer.hpp"
#include "cache/shared_cache.hpp"

namespace hymet::redis {

/// It starts no thread and opens no connection until it is first used.
class RedisCache final : public SharedCache {
 public:
  explicit RedisCache(RedisConfig config) : config_(std::move(config)) {}

  std::string_view name() const override { return "redis"; }
  std::optional<std::string> get(const CacheKey& key) override;
  void put(const CacheKey& key, std::shared_ptr<const Entry> entry, Micros lifetime) override;

 private:
  void start();
  /// The replicas, a different one first each time, and then the master.
  std::vector<std::shared_ptr<Server>> readers();

  const RedisConfig config_;
  std::once_flag started_;
  std::shared_ptr<Monitor> monitor_;
  std::optional<Writer> writer_;
  std::atomic<std::size_t> turn_ = 0;
};

}  // namespace hymet::redis
