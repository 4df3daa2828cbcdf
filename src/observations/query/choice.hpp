#pragma once

#include <array>
#include <functional>
#include <memory>
#include <vector>

#include "catalog/station_filter.hpp"
#include "catalog/stations.hpp"
#include "core/limits.hpp"
#include "core/options.hpp"
#include "observations/query/period.hpp"
#include "observations/table.hpp"

namespace hymet {

/// The options that choose stations, times and elements.
inline constexpr std::array<OptionSpec, 10> choice_options{{
    {"station", "A,B", "Only these stations, by id or alias"},
    station_filter_options[0],
    station_filter_options[1],
    station_filter_options[2],
    station_filter_options[3],
    {"from", "TIME", "The first time; a date alone covers its whole day"},
    {"to", "TIME", "The last time, which is included"},
    {"at", "TIME", "One time, or one whole day"},
    {"last", "DURATION", "The stretch that ends now, such as 3h"},
    {"elements", "A,B", "Only these elements"},
}};
inline constexpr OptionSpec where_option{"where", "CONDITION",
                                         "Only rows that match, as in 'TEM>=35 and RHU<40'"};
inline constexpr OptionSpec day_ends_option{"day-ends", "HH:MM",
                                            "The time at which a day ends, such as 20:00"};
inline constexpr OptionSpec as_of_option{"as-of", "TIME|REVISION",
                                         "Read the store as it was at this moment of writing"};
inline constexpr OptionSpec tz_option{"tz", "ZONE",
                                      "The zone of times and days, in place of the dataset's"};

class Router;

/// What a read needs of a store. Each part must outlive whatever is made from it.
struct ReadContext {
  const Table& table;
  const Stations& stations;
  const Limits& limits;
  Micros now;
  const Router* router = nullptr;  ///< Null where the table has only one way to its rows.
};

struct RowPlan;

/// The rows that a request names, by whichever of the options above it has. An unknown station,
/// element or value throws, with the nearest name.
class RowChoice {
 public:
  RowChoice(const ReadContext& context, const Dataset& dataset, const Options& options);

  /// That of `--as-of`, or else the newest.
  Revision revision() const;
  const Zone& zone() const;
  /// In order of id: those named, or all, less any that were never in the places asked for.
  const std::vector<StationNumber>& stations() const;
  const Period& period() const;
  /// Places in Definition::elements: those of `--elements`, or else all.
  const std::vector<std::size_t>& elements() const { return elements_; }

  /// The stations, times and elements, valid while this choice is. It knows nothing of `--where`
  /// or of where a station was at a row's time, and its times are Period::cover().
  Selection selection() const;

  /// Visits exactly the chosen rows, in batches with their keys and reported elements, and default
  /// origins. `visit` runs inside a scan, so it must not commit.
  void visit_rows(const std::function<void(Batch&)>& visit) const;

 private:
  std::shared_ptr<RowPlan> plan_;
  std::vector<std::size_t> elements_;
  std::vector<std::size_t> element_terms_;
};

}  // namespace hymet
