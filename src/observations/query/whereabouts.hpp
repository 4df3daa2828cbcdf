#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "catalog/station_filter.hpp"
#include "catalog/stations.hpp"
#include "observations/dataset.hpp"

namespace hymet {

/// What a query knows of its dataset's stations beyond their ids. The directory is read only when
/// something needs it.
class Whereabouts {
 public:
  Whereabouts(const Stations& stations, const Dataset& dataset, std::optional<Micros> as_of);

  /// Reads `--station` and the station filter, and gives the stations that may have chosen rows, in
  /// order of id. With `own_positions`, the box is left for box_holds().
  std::vector<StationNumber> choose(const Options& options, bool own_positions);
  /// The dataset's numbers for every name of these stations, in order of id. An unknown one throws.
  std::vector<StationNumber> named(const std::vector<std::string>& names) const;
  /// Whether the station's rows belong under another of its names.
  bool is_second_name(StationNumber number);
  /// Makes find() work.
  void need_attributes();

  /// Null for a station that the directory lacks.
  const Station* find(StationNumber number) const {
    return by_number_.empty() ? nullptr : by_number_[number];
  }
  /// The zone in which a period that starts on a date begins.
  const Zone& zone() const { return zone_; }
  bool admits(const StationAttributes* attributes) const {
    return filter_.empty() || (attributes != nullptr && filter_.matches(*attributes));
  }
  /// The box that box_holds() tests.
  const std::optional<Box>& row_box() const { return row_box_; }
  /// Tests a row's own position, or its station's where it has none.
  bool box_holds(const StationAttributes* attributes, std::optional<Decimal> latitude,
                 std::optional<Decimal> longitude) const;

 private:
  const StationDirectory& directory();

  const Stations& stations_;
  const StationList& list_;
  std::string dataset_name_;
  std::optional<Micros> as_of_;
  Zone zone_;
  std::shared_ptr<const StationDirectory> directory_;
  std::vector<const Station*> by_number_;
  StationFilter filter_;
  std::optional<Box> row_box_;
};

/// Absent where the attribute is unknown, or `attributes` is null.
Cell attribute_cell(const StationAttributes* attributes, Attribute attribute, TextPool& texts);

}  // namespace hymet
