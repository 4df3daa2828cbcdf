#include <fmt/core.h>

#include <numbers>

#include "core/time_text.hpp"
#include "service/demo/noise.hpp"
#include "service/demo/plants.hpp"

namespace hymet::demo {
namespace {

constexpr int days_in_year = 365;

/// 1 in late July, and -1 half a year away.
double summer(int day) { return std::cos(2 * std::numbers::pi * (day - 205) / days_in_year); }

/// Wet spells last a few days, and neighbours share them. Both factors average about 1.
double rain_mm(std::size_t plant, int day) {
  const double monsoon = 0.15 + (0.85 * std::pow(1 + summer(day), 2) / 1.5);
  const double spell = 1 + swell(Seed::monsoon, day / 3.0, 0.4 * static_cast<double>(plant));
  return plants[plant].yearly_rain_mm / days_in_year * monsoon * spell * spell / 1.2;
}

}  // namespace

// Runoff drains through a quick store and a slow one, which the year before has filled.
Catchments catchments() {
  const std::int64_t new_year = *days_from_civil(2023, 1, 1);
  Catchments csv{"station,time,PRE,PET\n", "station,time,Q\n"};
  for (std::size_t i = 0; i < plants.size(); ++i) {
    const Plant& plant = plants[i];
    double quick = 0;  // mm a day
    double slow = plant.yearly_rain_mm * plant.runoff_share / days_in_year;
    for (int day = -days_in_year; day < days_in_year; ++day) {
      const double rain = rain_mm(i, day);
      quick += ((rain * plant.runoff_share) - quick) / 10;
      slow += ((rain * plant.runoff_share) - slow) / 150;
      if (day < 0) continue;
      const std::string date = format_time(Time::date(new_year + day));
      csv.weather +=
          fmt::format("{},{},{:.1f},{:.1f}\n", plant.id, date, rain, 2 + (1.3 * summer(day)));
      csv.inflow += fmt::format("{},{},{:.1f}\n", plant.id, date,
                                ((0.6 * quick) + (0.4 * slow)) * plant.local_area_km2 / 86.4);
    }
  }
  return csv;
}

}  // namespace hymet::demo
