#pragma once

#include "observations/merge/rebased_load.hpp"

namespace hymet {

/// Rows of a load once those that share a key have been merged. Both batches are in key order.
struct Arrivals {
  Batch rows;    ///< One a key.
  Batch losers;  ///< Cells that lost to another of the same load, marked as outranked.
  std::uint64_t repeats = 0;
};

/// Merges by rank, and within a rank by the load's ConflictRule. `rows` must hold every row of the
/// load that has one of its keys, numbered as `load` numbers them.
Arrivals merge_repeats(Batch rows, const RebasedLoad& load);

}  // namespace hymet
