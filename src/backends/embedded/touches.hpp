#pragma once

// The newest commit that wrote to each UTC day of a dataset, and to each span of 256 days. Cache
// keys hold its id, so that this minute's rows leave last year's answers cached.

#include <set>

#include "backends/embedded/database.hpp"

namespace hymet {

/// `days` are counted from 1970.
void record_touches(Transaction& transaction, std::uint32_t dataset,
                    const std::set<std::int64_t>& days, const Stamp& stamp);

/// Revision 0 if no commit has written to any day of `times`.
Stamp newest_touch(const Transaction& transaction, std::uint32_t dataset, TimeRange times);

}  // namespace hymet
