#pragma once

#include <array>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "cache/entry.hpp"

namespace hymet {

/// Entries in this process, within a number of bytes. A newcomer waits in a small queue, and joins
/// the main one when it is asked for again, so a flood of requests that each come once cannot push
/// out what is in use. Empty answers have a still smaller queue. Safe to share between threads.
class MemoryTier {
 public:
  explicit MemoryTier(std::size_t bytes) : capacity_(bytes) {}

  /// The entry, even if it has expired.
  std::shared_ptr<const Entry> find(const CacheKey& key);
  /// Returns whether there was room. It never replaces an entry that was made later.
  bool put(const CacheKey& key, std::shared_ptr<const Entry> entry);

  std::size_t bytes() const;

 private:
  enum Queue : std::uint8_t { empties, newcomers, regulars };
  struct Item {
    CacheKey key;
    std::shared_ptr<const Entry> entry;
    std::size_t bytes;
    Queue queue;
  };
  using Items = std::list<Item>;

  void move_to_front(Items::iterator item, Queue queue);
  void remove(Items::iterator item, Items& removed);

  const std::size_t capacity_;
  mutable std::mutex mutex_;     // guards all below
  std::array<Items, 3> queues_;  ///< The most recently used is first.
  std::array<std::size_t, 3> bytes_{};
  std::unordered_map<CacheKey, Items::iterator, CacheKey::Hash> items_;
};

}  // namespace hymet
