#include "cache/memory_tier.hpp"

namespace hymet {
namespace {

/// What an entry costs beyond its texts: its nodes, and the allocator's own words.
constexpr std::size_t overhead = 400;

}  // namespace

std::shared_ptr<const Entry> MemoryTier::find(const CacheKey& key) {
  const std::scoped_lock lock(mutex_);
  const auto found = items_.find(key);
  if (found == items_.end()) return nullptr;
  move_to_front(found->second, found->second->queue == empties ? empties : regulars);
  return found->second->entry;
}

bool MemoryTier::put(const CacheKey& key, std::shared_ptr<const Entry> entry) {
  const std::size_t for_empties = capacity_ / 32;
  const std::size_t for_newcomers = capacity_ / 4;
  const std::size_t bytes = overhead + entry->head.size() + entry->body.capacity();
  Queue queue = entry->is_empty ? empties : newcomers;

  Items removed;  // freed after the lock is
  const std::scoped_lock lock(mutex_);
  if (const auto found = items_.find(key); found != items_.end()) {
    if (found->second->entry->steadily_made > entry->steadily_made) return false;
    if (queue == newcomers && found->second->queue == regulars) queue = regulars;
    remove(found->second, removed);
  }
  if (bytes > (queue == empties ? for_empties : for_newcomers)) return false;
  queues_[queue].push_front({key, std::move(entry), bytes, queue});
  bytes_[queue] += bytes;
  items_[key] = queues_[queue].begin();

  const auto evict = [&](Queue from) { remove(std::prev(queues_[from].end()), removed); };
  while (bytes_[empties] > for_empties) evict(empties);
  while (bytes_[newcomers] + bytes_[regulars] > capacity_ - for_empties) {
    evict(bytes_[newcomers] > for_newcomers ? newcomers : regulars);
  }
  return true;
}

std::size_t MemoryTier::bytes() const {
  const std::scoped_lock lock(mutex_);
  return bytes_[empties] + bytes_[newcomers] + bytes_[regulars];
}

void MemoryTier::move_to_front(Items::iterator item, Queue queue) {
  queues_[queue].splice(queues_[queue].begin(), queues_[item->queue], item);
  bytes_[item->queue] -= item->bytes;
  bytes_[queue] += item->bytes;
  item->queue = queue;
}

void MemoryTier::remove(Items::iterator item, Items& removed) {
  bytes_[item->queue] -= item->bytes;
  items_.erase(item->key);
  removed.splice(removed.end(), queues_[item->queue], item);
}

}  // namespace hymet
