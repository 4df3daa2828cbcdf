#pragma once

#include <utility>
#include <vector>

#include "core/batch.hpp"

namespace hymet {

/// The time between a station's rows, if most of these agree on it; else 0.
Micros infer_step(std::vector<std::pair<StationNumber, Time>> rows);

}  // namespace hymet
