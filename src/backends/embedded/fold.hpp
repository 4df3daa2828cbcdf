#pragma once

// Moving rows from tails into tiles.

#include <span>

#include "backends/embedded/heads.hpp"
#include "backends/embedded/tile_directory.hpp"

namespace hymet {

/// The territory in which most of the block's tail lies.
Territory fullest_territory(const Transaction& transaction, Block block);

/// Moves one territory's rows from the tail into its tile, and returns how many stay in the tail.
/// The caller must hold the dataset's TileLock.
std::uint64_t fold(Transaction& transaction, Block block, const Territory& territory,
                   std::span<const ColumnId> columns, Revision revision);

/// Folds one territory that has corrections or late rows or, once writes have paused, a long
/// tail. Returns whether it did.
bool fold_late_rows(Database& database, const Heads& heads, const Dataset& dataset);

}  // namespace hymet
