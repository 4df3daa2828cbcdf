#pragma once

#include <cstdint>

#include "observations/table.hpp"

namespace hymet {

/// What a dataset's rows cover now. Its own span and stations include rows that have since gone.
struct Coverage {
  std::uint64_t stations = 0;
  TimeRange times = TimeRange::none();
};

/// Reads each station's first and last run.
Coverage coverage_of(const Table& table, const Dataset& dataset);

}  // namespace hymet
