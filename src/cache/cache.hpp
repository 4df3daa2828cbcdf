#pragma once

// The one read-through path, for queries, SQL sources, proxied endpoints and model results.
//
// - Nothing is ever deleted to keep it fresh. A key holds the version of all that its answer
// depends
//   on, read before computing begins, so a write makes old entries unreachable everywhere at once.
// - Data that has no version is never served from an entry older than Policy::max_age.
// - A failure is never stored.

#include <atomic>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "cache/config.hpp"
#include "cache/memory_tier.hpp"
#include "cache/shared_cache.hpp"
#include "core/stream.hpp"

namespace hymet {

struct Policy {
  /// Jitter takes up to a fifth off it, so that entries do not lapse together. 0 bypasses the
  /// cache.
  Micros max_age = 0;
  /// The key changes whenever the answer does, so max_age only frees room.
  bool is_versioned = false;
  /// Worth keeping on disk too, for later processes.
  bool is_costly = false;
  /// The caller wants it computed afresh.
  bool refresh = false;
};

struct Computed {
  std::string head;
  std::unique_ptr<Stream> body;
  /// A body no longer than this says that there is nothing, and is kept only briefly.
  std::size_t empty_bytes = 0;
  /// False for an answer that is for its own caller alone.
  bool may_keep = true;
  /// The body's length if it is known, which saves gathering one that is too large.
  std::optional<std::uint64_t> length;
};

/// An answer that the cache may have, and how to make it otherwise.
struct Cacheable {
  CacheKey key{};
  Policy policy;
  /// Called at most once, on the caller's thread.
  std::function<Computed()> compute;
};

struct Served {
  enum class How : std::uint8_t { hit, computed, collapsed, refreshed, bypassed };

  How how = How::hit;
  std::string_view tier;  ///< Of a hit: `memory`, or a SharedCache's name.
  Micros age = 0;
  /// The whole answer. If it is null, the answer was not kept, and `streamed` has it.
  std::shared_ptr<const Entry> entry;
  Computed streamed;

  const std::string& head() const { return entry ? entry->head : streamed.head; }
  /// The value of a `Cache-Status` header (RFC 9211).
  std::string status() const;
};

/// Safe to share between threads. It must outlive what it serves.
class Cache {
 public:
  /// `shared` and `disk` may be null.
  Cache(const CacheConfig& config, const Clock& clock, std::unique_ptr<SharedCache> shared,
        std::unique_ptr<SharedCache> disk);

  /// Callers that miss together compute once, and share the answer or the failure.
  Served get(const Cacheable& request);
  /// A hit, if there is one. It neither computes nor waits for others who are.
  std::optional<Served> find(const CacheKey& key, const Policy& policy);

 private:
  class Charge;
  struct Flight {
    Micros made;
    Micros steadily_made;
    Micros expires;
    std::promise<std::shared_ptr<const Entry>> promise;
    /// Null where the answer could not be kept.
    std::shared_future<std::shared_ptr<const Entry>> result = promise.get_future();
  };

  Micros steady_now() const;
  Micros age_of(const Entry& entry) const;
  bool is_fresh(const Entry* entry, const Policy& policy) const;
  Served served(Served::How how, std::shared_ptr<const Entry> entry, std::string_view tier = {});
  std::optional<Served> find_in_memory(const CacheKey& key, const Policy& policy);
  std::optional<Served> find_outside(const CacheKey& key, const Policy& policy);
  std::shared_ptr<Flight> plan_flight(const Policy& policy) const;
  Served lead(const Cacheable& request, Flight& flight);
  Served compute(const Cacheable& request, const Flight& flight, Served::How how);
  void keep(const Cacheable& request, const std::shared_ptr<const Entry>& entry);

  CacheConfig config_;
  const Clock& clock_;
  /// Of every body that is alive: being gathered, in a tier, or still on its way to a client.
  std::atomic<std::uint64_t> live_bytes_ = 0;
  MemoryTier memory_;
  std::unique_ptr<SharedCache> shared_;
  std::unique_ptr<SharedCache> disk_;
  std::mutex flights_mutex_;  // guards flights_
  std::unordered_map<CacheKey, std::shared_ptr<Flight>, CacheKey::Hash> flights_;
};

}  // namespace hymet
