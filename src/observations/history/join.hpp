#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/station.hpp"
#include "observations/load.hpp"
#include "observations/table.hpp"

namespace hymet {

/// The name under which a dataset keeps a station's rows: its id if the dataset knows that, else
/// the first alias that it knows.
std::optional<StationNumber> kept_name(const StationList& list, const Station& station);

struct JoinedName {
  std::string emptied;
  std::string kept;
};

/// Fills `load` with what moves each station's rows under its kept_name(), and returns the names
/// that it empties: none if there is nothing to move. For each cell the higher rank wins, then the
/// later report; a withdrawal competes like a value.
///
/// The commit throws Fault::conflict if another write reaches the same times first.
std::vector<JoinedName> stage_join(Load& load, const Table& table,
                                   const StationDirectory& directory);

}  // namespace hymet
