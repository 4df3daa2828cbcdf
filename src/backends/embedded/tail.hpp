#pragma once

// Versions from small writes wait in their block's tail, as whole rows, until they are folded into
// tiles. Writing one there dirties a page, where rewriting its tile would dirty dozens.

#include <span>
#include <vector>

#include "backends/embedded/block.hpp"
#include "backends/embedded/database.hpp"

namespace hymet {

/// How many rows a block's tail holds.
std::uint64_t tail_size(const Transaction& transaction, Block block);

/// Records versions of one block, given in key order, under `revision`. Returns how many rows the
/// block's tail then holds.
std::uint64_t append_to_tail(Transaction& transaction, Block block, const Batch& versions,
                             Revision revision);

struct TailSelection {
  TimeRange times;
  Revision newest;  ///< Later versions are left out.
  StationSet stations = all_stations;
};

/// The selected versions in key order, with those of `columns` that they have.
Batch read_tail(const Transaction& transaction, Block block, const TailSelection& selection,
                std::span<const ColumnId> columns);

/// Returns how many rows the block's tail then holds.
std::uint64_t erase_from_tail(Transaction& transaction, Block block,
                              const TailSelection& selection);

/// The time of each record in a block's tail, in order.
std::vector<Time> tail_times(const Transaction& transaction, Block block);

std::optional<Time> oldest_in_tail(const Transaction& transaction, Block block);

bool tail_changed_after(const Transaction& transaction, Block block, TimeRange times,
                        Revision revision);

}  // namespace hymet
