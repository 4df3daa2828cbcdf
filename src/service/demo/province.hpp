#pragma once

// An imaginary province: hills in the west and south, and four rivers that run north to a plain.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hymet::demo {

/// Hours from 1970-01-01T00:00Z.
using Hour = std::int64_t;

inline constexpr std::string_view zone_name = "Asia/Shanghai";
inline constexpr Hour zone_offset = 8;

/// An hour on the province's clocks, as `2024-07-01T08:00`, and its date alone.
std::string local_time(Hour hour);
inline std::string local_date(Hour hour) { return local_time(hour).substr(0, 10); }

/// Kilometres east and north of the province's centre, and metres above the sea.
struct Place {
  double east = 0;
  double north = 0;
  double height = 0;

  double latitude() const { return 27.5 + (north / 111); }
  double longitude() const { return 111.5 + (east / 98.5); }
};

struct Site {
  std::string id;
  std::string name;
  Place place;
  std::string region;
  std::string_view basin;
};

class Province {
 public:
  static constexpr std::size_t stations = 3600;
  /// The first sites, one for each county.
  static constexpr std::size_t national_stations = 96;
  /// The site that moves uphill during the weeks of the demo.
  static constexpr std::size_t moved = 4;
  static constexpr Hour hours = 21 * Hour{24};
  /// Nothing lies further from the centre, in kilometres.
  static constexpr double reach = 300;

  /// Its observations are the `hours` hours up to `last`.
  explicit Province(Hour last);

  Hour first_hour() const { return last_ - hours + 1; }
  Hour last_hour() const { return last_; }
  /// The local midnight of the move.
  Hour moving_hour() const;

  const std::vector<Site>& sites() const { return sites_; }
  Place place(std::size_t site, Hour hour) const;
  /// Every period of every site, for `stations load`.
  std::string station_list() const;

 private:
  Hour last_;
  std::vector<Site> sites_;
};

}  // namespace hymet::demo
