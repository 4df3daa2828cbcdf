#pragma once

#include "backends/elasticsearch/clauses.hpp"
#include "backends/elasticsearch/row_fields.hpp"
#include "observations/query/row_plan.hpp"

namespace hymet::elastic {

/// Matches the document of every row that passes the plan's `--where`, and its box if rows have
/// their own positions. It may match others too.
Clause value_filter(const RowPlan& plan, const RowFields& fields);

/// Matches every document, within the plan's stations and times, that passes `filter` or is newer
/// than the plan's revision.
Clause row_query(const RowPlan& plan, const Clause& filter);

}  // namespace hymet::elastic
