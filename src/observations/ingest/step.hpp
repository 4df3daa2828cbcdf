#pragma once

#include <utility>
#include <vector>

#include "observations/table.hpp"

namespace hymet {

/// The time between a station's rows, if most of these agree on it; else 0.
Micros infer_step(std::vector<std::pair<StationNumber, Time>> rows);

/// The same for a dataset that grows by a few rows at a time, from some stations' newest rows and
/// those that a load adds. It gives 0 if the stored rows show a step already, since the dataset
/// then has none because somebody said so.
Micros infer_step(const Table& table, const Dataset& dataset,
                  const std::vector<std::pair<StationNumber, Time>>& added);

}  // namespace hymet
