#pragma once

// The keys of wide rows: `station_time_code`, then `_` and the value of each extra key. One
// station's keys are together, and in order of time. None is longer than 512 bytes where station
// ids keep to their usual limit, so each can be a document's id in an index.

#include <string>
#include <string_view>
#include <vector>

#include "backends/hbase/gateway.hpp"
#include "core/batch.hpp"

namespace hymet::hbase {

/// What all keys of a station start with.
std::string station_prefix(std::string_view station);

/// Where a new table's regions start, so that they get about as many of these stations each.
std::vector<std::string> region_starts(std::vector<std::string> stations, std::size_t most_regions);

/// The key of a row with no extra keys.
std::string row_key(std::string_view station, Time time, std::string_view code);
std::string row_key(std::string_view station, const Batch& rows, std::size_t row,
                    std::string_view code);

/// The keys of a station's rows within `times`, which must be of the years 0 to 9999, give or take
/// a day. No row has either end for its key.
KeyRange row_keys(std::string_view station, TimeRange times);

std::string station_of(std::string_view key);
Time time_of(std::string_view key);

}  // namespace hymet::hbase
