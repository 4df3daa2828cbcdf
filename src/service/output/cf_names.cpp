#include "service/output/cf_names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "core/time_text.hpp"

namespace hymet::output {
namespace {

struct Unit {
  std::string_view udunits;
  std::string_view others;
};

constexpr auto units = std::to_array<Unit>({
    {"degC", "°C|℃|Deg C|deg C"},
    {"degF", "°F|Deg F"},
    {"K"},
    {"percent", "%"},
    {"Pa"},
    {"hPa", "mbar|mb"},
    {"kPa"},
    {"mm"},
    {"cm"},
    {"m"},
    {"km"},
    {"inch", "in"},
    {"ft"},
    {"m s-1", "m/s"},
    {"km h-1", "km/h"},
    {"mm h-1", "mm/h"},
    {"knot", "kt|knots"},
    {"degree", "°|deg|degrees"},
    {"m2", "m²"},
    {"km2", "km²"},
    {"m3", "m³"},
    {"1e6 m3", "10⁶ m³"},
    {"m3 s-1", "m³/s|m3/s"},
    {"ft3 s-1", "ft³/s|ft3/s|cfs"},
    {"W m-2", "W/m²|W/m2|W/m^2"},
    {"MW"},
    {"MW h", "MWh"},
    {"V"},
});

struct Standard {
  std::string_view name;
  std::string_view unit;  ///< An element in another unit may be something else of the same name.
  std::string_view elements;
};

constexpr auto standards = std::to_array<Standard>({
    {"air_temperature", "degC", "tem|tem_max|tem_min|tem_avg"},
    {"dew_point_temperature", "degC", "dpt"},
    {"relative_humidity", "percent", "rhu|rhu_min|rhu_avg"},
    {"surface_air_pressure", "hPa", "prs|prs_max|prs_min|prs_avg"},
    {"air_pressure_at_mean_sea_level", "hPa", "prs_sea"},
    {"water_vapor_partial_pressure_in_air", "hPa", "vap"},
    {"wind_speed", "m s-1", "win_s|win_s_avg_2mi|win_s_avg_10mi"},
    {"wind_speed_of_gust", "m s-1", "win_s_inst_max"},
    {"wind_from_direction", "degree", "win_d|win_d_avg_2mi|win_d_avg_10mi"},
    {"lwe_thickness_of_precipitation_amount", "mm",
     "pre|pre_1h|pre_3h|pre_6h|pre_12h|pre_24h|pre_time_2020|pre_time_0808|drp|dyp"},
    {"visibility_in_air", "m", "vis"},
    {"surface_snow_thickness", "cm", "snow_depth"},
    {"water_volume_transport_in_river_channel", "m3 s-1", "q"},
    {"water_surface_height_above_reference_datum", "m", "z|rz"},
});

bool lists(std::string_view words, std::string_view word) {
  return !word.empty() && std::ranges::count(split(words, '|'), word) > 0;
}

}  // namespace

std::string_view cf_unit(std::string_view unit) {
  for (const auto& [udunits, others] : units) {
    if (unit == udunits || lists(others, unit)) return udunits;
  }
  return {};
}

std::string_view cf_standard_name(const Meaning& meaning) {
  if (meaning.element == nullptr) return {};
  for (const auto& [name, unit, elements] : standards) {
    if (lists(elements, lower_case(meaning.element->name)) &&
        cf_unit(meaning.element->unit) == unit)
      return name;
  }
  return {};
}

std::string cf_cell_methods(const Meaning& meaning) {
  if (meaning.function) {
    switch (*meaning.function) {
        // clang-format off
      case Function::sum:
      case Function::count:       return "time: sum";
      case Function::min:         return "time: minimum";
      case Function::max:         return "time: maximum";
      case Function::mean:        return "time: mean";
      case Function::vector_mean: return "time: mean (of unit vectors)";
      case Function::first:       return "time: point (the first value within the bounds)";
      case Function::last:        return "time: point (the last value within the bounds)";
      default:                    return {};
        // clang-format on
    }
  }
  const Element* element = meaning.element;
  if (element == nullptr || element->kind != ElementKind::total) return {};
  if (element->period == 0) return "time: sum";
  return fmt::format("time: sum (over the {} up to the time)", format_duration(element->period));
}

std::string CfNames::take(std::string_view wanted) {
  constexpr std::size_t longest = 200;
  std::string stem;
  for (const char c : wanted.substr(0, longest)) {
    if (is_letter(c) || is_digit(c)) {
      stem += c;
    } else if (!stem.empty() && stem.back() != '_') {
      stem += '_';
    }
  }
  if (stem.ends_with('_')) stem.pop_back();
  if (stem.empty() || is_digit(stem[0])) stem.insert(0, stem.empty() ? "value" : "value_");
  std::string name = stem;
  for (int number = 2; !taken_.insert(lower_case(name)).second; ++number) {
    name = fmt::format("{}_{}", stem, number);
  }
  return name;
}

}  // namespace hymet::output
