#include "backends/embedded/lmdb_catalog.hpp"
#include "backends/embedded/lmdb_table.hpp"

namespace hymet {

void LmdbTable::inspect(Inspection&) {}
void LmdbCatalog::inspect(Inspection&) {}

}  // namespace hymet
