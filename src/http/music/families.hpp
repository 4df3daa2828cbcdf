#pragma once

// The families of interfaces. Each reads its parameters and plans its rows, but reads none yet.

#include <optional>
#include <string>

#include "cache/key.hpp"
#include "http/music/accounts.hpp"
#include "http/music/sheet.hpp"
#include "service/store.hpp"

namespace hymet::http::music {

/// What an `interfaceId` asks for.
struct Interface {
  enum Family : std::uint8_t { elements, statistics, rain, latest_time, stations, files };

  Family family = elements;
  bool is_by_range = false;  ///< It takes `timeRange` rather than `times`.
};

/// Also checks that the parameters which the id names, such as a rectangle's, are there.
Interface parse_interface(Parameters& parameters);

struct Plan {
  Sheet sheet;
  /// The parameters and the versions of all that the rows depend on, if they can be cached.
  std::optional<KeyBuilder> key;
};

/// What `dataCode` stands for under [music.codes], or else itself.
std::string stored_code(const Store& store, const std::string& data_code);

/// The options of a query for the rectangle, `adminCodes`, `basinCodes` and `staLevels`. Codes that
/// no station has are passed over.
Options parse_places(const Store& store, Parameters& parameters);

/// `staIds`, `minStaId` and `maxStaId`.
class StationChoice {
 public:
  explicit StationChoice(Parameters& parameters);
  bool is_everything() const { return ids.empty() && !least_ && !most_; }
  bool is_in_range(std::string_view id) const {
    return (!least_ || *least_ <= id) && (!most_ || id <= *most_);
  }

  std::vector<std::string> ids;

 private:
  std::optional<std::string> least_;
  std::optional<std::string> most_;
};

/// Nothing if no dataset has this code.
std::optional<Time> latest_observation(const Store& store, Parameters& parameters, Span span);

Plan plan_elements(const Store& store, Parameters& parameters, Interface interface);
Plan plan_statistics(const Store& store, Parameters& parameters, Interface interface);
Plan plan_latest_time(const Store& store, Parameters& parameters);
Plan plan_stations(const Store& store, Parameters& parameters);
Plan plan_files(const Store& store, Parameters& parameters, Interface interface, Linker linker);

[[noreturn]] void throw_no_rows(const std::string& cause = "no rows match");

}  // namespace hymet::http::music
