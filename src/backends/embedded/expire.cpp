#include "backends/embedded/lmdb_catalog.hpp"
#include "backends/embedded/lmdb_table.hpp"

namespace hymet {

void LmdbTable::expire(const Dataset&, RowExpiry&) {}

}  // namespace hymet
