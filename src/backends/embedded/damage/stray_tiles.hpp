#pragma once

#include "backends/embedded/database.hpp"
#include "catalog/inspection.hpp"

namespace hymet {

/// Finds what no dataset leads to: the tiles of loads that died, which a repair frees, and tiles
/// or whole datasets that damage has cut off. Every head and directory must be sound.
void inspect_stray_tiles(Database& database, Inspection& inspection);

}  // namespace hymet
