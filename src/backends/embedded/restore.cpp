#include "backends/embedded/lmdb_catalog.hpp"
#include "backends/embedded/lmdb_table.hpp"

namespace hymet {

void LmdbTable::restore(DatasetCopy&) {}
void LmdbCatalog::restore(Space, SpaceCopy&) {}

}  // namespace hymet
