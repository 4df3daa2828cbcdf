#pragma once

// The seam under the cache: somewhere outside the process to keep entries.
//
// - Nothing rests on it. It may lose entries, bring old ones back, or give any bytes at all.
// - It never throws, and never keeps a caller for more than a short, bounded time.

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "cache/entry.hpp"

namespace hymet {

/// Safe to share between threads.
class SharedCache {
 public:
  virtual ~SharedCache() = default;

  /// What `Cache-Status` calls it.
  virtual std::string_view name() const = 0;
  /// What serialize() made of an entry that was put under this key. Any failure is a miss.
  virtual std::optional<std::string> get(const CacheKey& key) = 0;
  /// Keeps the entry for `lifetime`, if it can. It may return first, but tries to finish before it
  /// is destroyed.
  virtual void put(const CacheKey& key, std::shared_ptr<const Entry> entry, Micros lifetime) = 0;
};

}  // namespace hymet
