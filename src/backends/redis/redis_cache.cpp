#include "backends/redis/redis_cache.hpp"

#include <algorithm>
#include <utility>

namespace hymet::redis {

std::optional<std::string> RedisCache::get(const CacheKey& key) try {
  start();
  Deadline deadline;
  for (const std::shared_ptr<Server>& server : readers()) {
    if (!server->is_up()) continue;
    try {
      std::string value;
      if (const Response other = server->call({"GET", redis_key(key)}, deadline, &value)) {
        value = text_of(*other);
      }
      return value.empty() ? std::nullopt : std::optional(std::move(value));
    } catch (const Outage&) {
      monitor_->hurry();
      // The next server must not be blamed for time that this one took.
      if (deadline.end() - now() < Deadline::grace / 2) break;
    }
  }
  return std::nullopt;
} catch (const std::exception&) {
  return std::nullopt;  // No memory, or no thread.
}

void RedisCache::put(const CacheKey& key, std::shared_ptr<const Entry> entry, Micros lifetime) try {
  start();
  // The cap keeps an age of centuries from overflowing the clock.
  const std::chrono::microseconds kept(std::min(lifetime, 3650 * micros_per_day));
  writer_->add({key, std::move(entry), now() + kept});
} catch (const std::exception&) {
  return;
}

void RedisCache::start() {
  std::call_once(started_, [&] {
    if (!monitor_) monitor_ = Monitor::start(config_);
    writer_.emplace(monitor_);
  });
}

std::vector<std::shared_ptr<Server>> RedisCache::readers() {
  const std::shared_ptr<const Topology> topology = monitor_->topology();
  std::vector<std::shared_ptr<Server>> servers = topology->replicas;
  if (!servers.empty()) std::ranges::rotate(servers, servers.begin() + turn_++ % servers.size());
  if (topology->master) servers.push_back(topology->master);
  return servers;
}

}  // namespace hymet::redis
