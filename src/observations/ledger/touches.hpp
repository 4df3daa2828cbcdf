#pragma once

// The newest commit that wrote to each UTC day of a dataset, and to each span of 256 days. Cache
// keys hold its id, so that this minute's rows leave last year's answers cached.

#include <set>

#include "observations/ledger/ledger_edit.hpp"

namespace hymet {

/// `days` are counted from 1970.
void record_touches(LedgerEdit& ledger, const std::set<std::int64_t>& days, const Stamp& stamp);

/// As Table::newest().
std::string read_newest(const Ledger& ledger, Revision revision, TimeRange times);

}  // namespace hymet
