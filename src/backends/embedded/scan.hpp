#pragma once

#include "backends/embedded/database.hpp"
#include "observations/table.hpp"

namespace hymet {

/// Table::scan() and Table::versions(), each within one transaction.
bool scan_runs(const Transaction& transaction, const Dataset& dataset, const Selection& selection,
               ScanPosition& position, RunVisitor& visitor);
bool scan_versions(const Transaction& transaction, const Dataset& dataset,
                   const Selection& selection, Revision changed_after, ScanPosition& position,
                   const std::function<bool(const Batch&)>& visit);

}  // namespace hymet
