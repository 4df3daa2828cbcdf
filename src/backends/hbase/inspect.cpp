#include "backends/hbase/hbase_catalog.hpp"
#include "backends/hbase/hbase_table.hpp"

namespace hymet::hbase {

void HbaseTable::inspect(Inspection&) {}
void HbaseCatalog::inspect(Inspection&) {}

}  // namespace hymet::hbase
