#pragma once

#include "backends/elasticsearch/reader.hpp"
#include "backends/elasticsearch/row_feed.hpp"

namespace hymet::elastic {

/// Asks the index for keys where fetching those should be quicker than reading without it.
RowRoute choose_route(const RowPlan& plan, const hbase::HbaseTable& table, const RowFeed& feed,
                      const Reader& reader);

}  // namespace hymet::elastic
