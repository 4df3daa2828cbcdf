#pragma once

#include <cstdint>
#include <vector>

#include "core/batch.hpp"

namespace hymet {

struct Version {
  Cell cell;
  Origin origin;
};

/// Walks a batch from Table::versions(), one key at a time.
class KeyVersions {
 public:
  explicit KeyVersions(const Batch& batch);

  /// Moves to the first key, then to each after it. Returns whether there is one.
  bool next() { return ++key_ + 1 < starts_.size(); }

  const Batch& batch() const { return batch_; }
  /// A row of the batch that has this key.
  std::uint32_t row() const { return starts_[key_]; }
  /// One cell's versions by revision, the one that took effect first. Valid until the next call.
  const std::vector<Version>& of(const Column& column);

 private:
  const Batch& batch_;
  std::vector<std::uint32_t> starts_;
  std::size_t key_ = ~std::size_t{0};
  std::vector<Version> versions_;
};

/// The version that gave a cell its value at `revision`; null if none had.
const Version* in_effect_at(const std::vector<Version>& versions, Revision revision);

/// Whether two versions, either of which may be null, read the same.
bool read_alike(const Version* a, const Version* b, const TextPool& texts);

}  // namespace hymet
