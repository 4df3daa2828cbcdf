#pragma once

#include <algorithm>

#include "core/time.hpp"
#include "observations/dataset.hpp"

namespace hymet {

/// A stretch of time, as bounds for instants and bounds for plain dates. The two differ outside
/// UTC, since a date belongs to no zone.
struct Period {
  TimeRange instants;
  TimeRange dates;

  bool contains(Time time) const { return (time.is_date() ? dates : instants).contains(time); }

  /// The least range that holds every time of `dataset` in this period. It holds others too only
  /// if the dataset has both dates and instants.
  TimeRange cover(const Dataset& dataset) const {
    TimeRange range = TimeRange::none();
    if (dataset.has_instants && !instants.empty()) range.include(instants);
    if (dataset.has_dates && !dates.empty()) range.include(dates);
    return range;
  }

  void include(const Period& other) {
    instants.include(other.instants);
    dates.include(other.dates);
  }
  Period within(const Period& other) const {
    const auto both = [](TimeRange a, TimeRange b) {
      return TimeRange{std::max(a.first, b.first), std::min(a.last, b.last)};
    };
    return {both(instants, other.instants), both(dates, other.dates)};
  }
};

}  // namespace hymet
