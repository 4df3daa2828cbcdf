#include "backends/hbase/hbase_catalog.hpp"
#include "backends/hbase/hbase_table.hpp"

namespace hymet::hbase {

void HbaseTable::expire(const Dataset&, RowExpiry&) {}

}  // namespace hymet::hbase
