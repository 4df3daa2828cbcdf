#pragma once

#include "backends/embedded/heads.hpp"
#include "observations/table.hpp"

namespace hymet {

/// How many rows a block's tail holds before the writer folds some of them into tiles.
inline constexpr std::size_t most_tail_rows = 512;

/// Commits rows that are in memory through the tails, in one transaction that it may share with
/// other writers. It never waits for a large load.
Outcome commit_small(Database& database, const Heads& heads, const Load& load, const Batch& rows);

}  // namespace hymet
