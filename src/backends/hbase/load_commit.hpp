#pragma once

#include "backends/hbase/heads.hpp"
#include "observations/table.hpp"

namespace hymet::hbase {

/// Merges a load, whose rows are indexed, into the wide rows, and commits it in this turn.
Outcome commit_load(Turn& turn, const Heads& heads, const HbaseConfig& config, Load& load,
                    Progress& progress);

}  // namespace hymet::hbase
