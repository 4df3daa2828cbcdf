#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

#include "core/file.hpp"

namespace hymet {

/// The right to change a dataset's tiles, among all threads and processes. A large load holds it
/// while it prepares tiles outside LMDB's lock; small writes go on meanwhile, into the tails.
/// It ends with its process, and must be held until the change has been committed.
class TileLock {
 public:
  /// Locks are by a hash of the name, since a dataset has no id before its first commit.
  using Slot = std::uint32_t;
  static Slot slot_of(std::string_view dataset_name);

  /// Never call this inside a write transaction: the holder may be waiting for one.
  static TileLock wait_for(const std::filesystem::path& folder, Slot slot);
  static std::optional<TileLock> try_take(const std::filesystem::path& folder, Slot slot);

  Slot slot() const { return slot_; }

 private:
  TileLock(const std::filesystem::path& folder, Slot slot);
  bool take(int command);

  File file_;
  Slot slot_;
};

}  // namespace hymet
