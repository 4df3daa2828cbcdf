#pragma once

#include <set>
#include <string>
#include <vector>

#include "observations/merge/repeats.hpp"

namespace hymet {

/// What some rows of a load do to their dataset.
struct Effect {
  Tally tally;
  TimeRange touched = TimeRange::none();
  std::set<std::int64_t> days;    ///< The UTC days for which it records versions.
  Micros grain = micros_per_day;  ///< Divides all their times.
  bool has_dates = false;
  bool has_instants = false;
  bool has_versions = false;
  std::set<ColumnId> with_states;  ///< Elements that were given a state other than missing.
  std::vector<std::string> outranked_examples;

  Effect& operator+=(const Effect& other);
};

/// The merge that every back end shares: decides by rank what each arriving cell does to the one in
/// `stored`, which is Versions::current for at least these keys. Returns the versions to record,
/// at pending_revision, and adds to `effect`. An equal value is recorded only to raise its rank.
Batch resolve(Arrivals arrivals, const Batch& stored, const RebasedLoad& load, Effect& effect);

}  // namespace hymet
