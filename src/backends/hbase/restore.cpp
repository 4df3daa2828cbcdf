#include "backends/hbase/hbase_catalog.hpp"
#include "backends/hbase/hbase_table.hpp"

namespace hymet::hbase {

void HbaseTable::restore(DatasetCopy&) {}
void HbaseCatalog::restore(Space, SpaceCopy&) {}

}  // namespace hymet::hbase
