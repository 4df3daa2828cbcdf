#pragma once

// Round places for the labels of a chart's axes.

#include <string>
#include <vector>

#include "core/time.hpp"

namespace hymet::output {

struct Tick {
  double at;
  std::string label;
};

/// About five values, of which the first is at most `least` and the last at least `most`.
std::vector<Tick> value_ticks(double least, double most);

/// Up to eight local times from `first` to `last`, at least `finest` apart.
std::vector<Tick> time_ticks(Micros first, Micros last, Micros finest);

}  // namespace hymet::output
