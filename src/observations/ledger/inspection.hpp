#pragma once

// What checking a dataset has in common between the back ends.

#include <set>

#include "catalog/inspection.hpp"
#include "observations/ledger/ledger_edit.hpp"
#include "observations/table.hpp"

namespace hymet {

/// A finding whose text so far names a dataset, some of its stations, and times.
Finding about_rows(const Dataset& dataset, const std::set<StationNumber>& stations,
                   TimeRange times);

/// The remedy for values that are lost within `times`, with the sources that brought rows there.
std::string how_to_reload(const Ledger& ledger, const Dataset& dataset, TimeRange times);

/// Logs a repair, after which nothing cached for `times` is served. `more_rows` corrects the count.
void commit_repair(LedgerEdit& ledger, Head head, TimeRange times, std::int64_t more_rows = 0);

/// Verifies that the log is whole, and returns whether it is.
bool inspect_log(const Table& table, const Dataset& dataset, Inspection& inspection);

/// Opens the dataset's newest head for a repair.
using RepairEdit = std::function<void(const std::function<void(LedgerEdit&, Head)>&)>;

/// Counts the rows, and compares that with the dataset's own count. `is_loss_known` says that a
/// repair has reported the loss which explains a difference.
void inspect_row_count(const Table& table, const Dataset& dataset, bool is_loss_known,
                       const RepairEdit& edit, Inspection& inspection);

/// Every station of a dataset, by number.
std::vector<StationNumber> all_station_numbers(const Dataset& dataset);

}  // namespace hymet
