#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "catalog/station.hpp"
#include "catalog/station_attribute.hpp"
#include "core/options.hpp"
#include "core/zone.hpp"

namespace hymet {

inline constexpr std::array<OptionSpec, 4> station_filter_options{{
    {"bbox", "W,S,E,N", "Only stations in this box, in degrees; W above E crosses 180"},
    {"region", "CODE,...", "Only stations in these regions; 430100 or 4301 includes 430104"},
    {"basin", "B,...", "Only stations in these basins"},
    {"class", "C,...", "Only stations of these classes"},
}};

/// An area between two meridians and two parallels, edges included.
class Box {
 public:
  /// Reads `W,S,E,N`; else throws Fault::usage.
  static Box parse(std::string_view text);
  /// The longitude may run from -180 or from 0.
  bool contains(Decimal latitude, Decimal longitude) const;

  Decimal south() const { return south_; }
  Decimal north() const { return north_; }
  Decimal west() const { return west_; }
  /// Never less than west(), so it may be beyond 180.
  Decimal east() const { return west_ + width_; }

 private:
  Decimal west_;
  Decimal width_;
  Decimal south_;
  Decimal north_;
};

/// Chooses stations by where and what they were. A default one matches everything.
struct StationFilter {
  /// Where rows carry their own position (Element::axis), take the box out and test them with it.
  std::optional<Box> box;
  std::vector<std::string> regions;
  std::vector<std::string> basins;
  std::vector<std::string> classes;

  /// Whether any of station_filter_options was given, so that the directory is needed.
  static bool is_asked_for(const Options& options);
  /// Reads station_filter_options. A region, basin or class that no station has ever had is
  /// Fault::not_found, with the nearest.
  static StationFilter parse(const Options& options, const StationDirectory& directory);

  bool empty() const { return !box && regions.empty() && basins.empty() && classes.empty(); }
  bool matches(const StationAttributes& attributes) const;

  /// The times at which a station matched: in order, and never touching. `station` may be null,
  /// for one that the directory lacks. For `zone`, see StationPeriod::start().
  std::vector<TimeRange> times(const Station* station, const Zone& zone) const;
};

}  // namespace hymet
