#pragma once

// The newest commit that wrote to each UTC day of a dataset, and to each span of 256 days. Cache
// keys hold its id, so that this minute's rows leave last year's answers cached.

#include <set>

#include "observations/ledger/ledger_edit.hpp"

namespace hymet {

/// `days` are counted from 1970.
void record_touches(LedgerEdit& ledger, const std::set<std::int64_t>& days, const Stamp& stamp);

/// Visits, oldest first and while `visit` says so, the days that have versions, each with the last
/// commit that wrote to it.
void visit_touched_days(const Ledger& ledger,
                        const std::function<bool(std::int64_t day, const Stamp&)>& visit);

/// Makes days whose versions have been destroyed count as never written to.
void forget_touches(LedgerEdit& ledger, std::span<const std::int64_t> days);

/// As Table::newest().
std::string read_newest(const Ledger& ledger, Revision revision, TimeRange times);

}  // namespace hymet
