#pragma once

// The six plants from Wudongde to Gezhouba.

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "service/files.hpp"

namespace hymet::demo {

/// Levels are in m, storages in 1e8 m3 and flows in m3/s.
struct Plant {
  std::string_view id;
  // Public figures.
  double lowest_level;
  double flood_limit_level;
  double normal_level;
  double installed_mw;
  // Assumed, or rounded from memory and second-hand sources.
  double lowest_storage;
  double normal_storage;
  double min_outflow;
  double dry_tailwater;
  double travel_hours;
  double local_area_km2;
  double yearly_rain_mm;
  double runoff_share;
};

inline constexpr std::array<Plant, 6> plants{{
    {"wudongde", 945, 952, 975, 10200, 28.4, 58.6, 900, 812, 3, 406000, 720, 0.42},
    {"baihetan", 765, 785, 825, 16000, 85.7, 190.1, 1260, 588, 3, 24000, 950, 0.47},
    {"xiluodu", 540, 560, 600, 12600, 51.1, 115.7, 1200, 368, 2, 24000, 1000, 0.5},
    {"xiangjiaba", 370, 370, 380, 6000, 40.7, 49.8, 1200, 265, 46, 4400, 1000, 0.45},
    {"three_gorges", 145, 145, 175, 22500, 171.5, 393, 5500, 63, 1, 541000, 1080, 0.5},
    {"gezhouba", 62, 66, 66, 2735, 6.3, 7.1, 5000, 37, 0, 1000, 1150, 0.5},
}};

/// The days of 2023 in each plant's own catchment, as CSV.
struct Catchments {
  std::string weather;  ///< PRE and PET.
  std::string inflow;   ///< Q.
};
Catchments catchments();

/// The plants' curves, a note on what is assumed, and requests for the models. Each file in
/// `demo/requests/MODEL/` runs as it is.
std::vector<GeneratedFile> cascade_files();

}  // namespace hymet::demo
