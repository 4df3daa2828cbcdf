#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/decimal.hpp"
#include "core/text.hpp"
#include "core/time.hpp"
#include "core/zone.hpp"

namespace hymet {

/// What is known of a station during one period. Unknown texts are empty.
struct StationAttributes {
  std::string name;
  std::optional<Decimal> latitude;   ///< Degrees north.
  std::optional<Decimal> longitude;  ///< Degrees east.
  std::optional<Decimal> height;     ///< Metres above sea level.
  std::string region;
  std::string basin;
  std::string station_class;

  bool operator==(const StationAttributes&) const = default;
};

/// Lasts from `from`, an instant, a date or Time::earliest(), until the next period starts.
struct StationPeriod {
  Time from = Time::earliest();
  StationAttributes attributes;

  /// `from`, for comparing with rows' times: a date begins at midnight in `zone`. Give the
  /// dataset's zone, or UTC where its rows are all dates.
  Time start(const Zone& zone) const;

  bool operator==(const StationPeriod&) const = default;
};

struct Station {
  std::string id;
  std::vector<std::string> aliases;
  /// In time order, and never empty. The first also stands for the times before it.
  std::vector<StationPeriod> periods;

  /// The period of a row's time, given its dataset's zone.
  const StationPeriod& period_at(Time time, const Zone& zone = {}) const;

  bool operator==(const Station&) const = default;
};

/// Every station of a store at one moment of writing. Immutable.
class StationDirectory {
 public:
  explicit StationDirectory(std::vector<Station> stations = {});

  /// In order of id.
  const std::vector<Station>& all() const { return stations_; }
  /// By id or alias; null if unknown.
  const Station* find(std::string_view name) const;

 private:
  std::vector<Station> stations_;
  std::unordered_map<std::string, std::size_t, TextHash, std::equal_to<>> by_name_;
};

}  // namespace hymet
