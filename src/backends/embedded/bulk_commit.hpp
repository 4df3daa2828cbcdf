#pragma once

#include "backends/embedded/heads.hpp"
#include "backends/embedded/tile_lock.hpp"
#include "observations/table.hpp"

namespace hymet {

/// Commits a load by rewriting the tiles that it touches, on all processors and in flat memory.
/// New tiles are stored unpublished in short transactions, between other writers' commits, and one
/// last transaction puts them all in the directory.
Outcome commit_bulk(Database& database, const Heads& heads, Load& load, const TileLock& lock,
                    Progress& progress);

}  // namespace hymet
