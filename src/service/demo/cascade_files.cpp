#include <fmt/format.h>

#include <cmath>
#include <functional>

#include "service/demo/plants.hpp"

namespace hymet::demo {
namespace {

constexpr std::string_view note = R"(The six plants from Wudongde to Gezhouba

Their normal, flood-limit and lowest levels and their installed capacities are public figures,
which the operator has not confirmed.

ALL ELSE IS ASSUMED: the curves in assumed/, the datasets assumed_weather and assumed_inflow, and
the requests' seasons, outflow limits, firm outputs, travel times and model parameters. The results
show how the models work, and say nothing about the real cascade.
)";

std::string curve_name(const Plant& plant, std::string_view curve) {
  return fmt::format("demo/cascade/assumed/{}-{}.csv", plant.id, curve);
}

/// `point` is given shares from 0 to 1.
GeneratedFile curve_file(const Plant& plant, std::string_view curve, std::string_view header,
                         const std::function<std::array<double, 2>(double)>& point) {
  std::string csv = fmt::format("{}\n", header);
  for (int i = 0; i <= 20; ++i) csv += fmt::format("{:.3f}\n", fmt::join(point(i / 20.0), ","));
  return {curve_name(plant, curve), csv, ""};
}

void add_curves(std::vector<GeneratedFile>& files, const Plant& plant) {
  const double full_head = plant.normal_level - plant.dry_tailwater;
  const auto level = [&](double share) {
    return std::lerp(plant.lowest_level, plant.normal_level, share);
  };
  files.push_back(
      curve_file(plant, "storage_curve", "level (m),storage (1e8 m3)", [&](double share) {
        return std::array{level(share), std::lerp(plant.lowest_storage, plant.normal_storage,
                                                  share * (0.7 + (0.3 * share)))};
      }));
  files.push_back(
      curve_file(plant, "tailwater_curve", "outflow (m3/s),level (m)", [&](double share) {
        return std::array{1e5 * share * share, plant.dry_tailwater + (20 * std::pow(share, 1.2))};
      }));
  files.push_back(
      curve_file(plant, "discharge_capacity", "level (m),outflow (m3/s)", [&](double share) {
        return std::array{level(share), plant.min_outflow * (14 + (12 * std::pow(share, 1.5)))};
      }));
  files.push_back(curve_file(plant, "output_limit", "head (m),output (MW)", [&](double share) {
    return std::array{full_head * share,
                      plant.installed_mw * std::min(1.0, std::pow(share / 0.75, 1.5))};
  }));
}

/// The two large catchments, which the manual forecasts.
bool is_forecast(const Plant& plant) { return plant.local_area_km2 > 1e5; }

std::string series(std::string_view dataset, const Plant& plant, std::string_view rest) {
  return fmt::format(R"({{"$series": {{"dataset": "{}", "station": "{}", {}}}}})", dataset,
                     plant.id, rest);
}

std::string runoff_request(const Plant& plant) {
  const bool is_upper = plant.id == plants[0].id;
  return fmt::format(
      R"({{
  "rain": {},
  "pet": {},
  "dt_h": 24,
  "area_km2": {},
  "parameters": {{"K": {}, "B": 2, "IM": 0.1, "UM": 10, "LM": 60, "DM": 60, "C": 0.1, "SM": 200,
                 "EX": 1.2, "KI": 0.33, "KG": 0.66, "CS": 0.75, "L": 0, "CI": 0.9, "CG": 0.998}},
  "initial_state": {{"WL": 55, "WD": 60, "S": 0, "QG": {}}}
}}
)",
      series("assumed_weather", plant, R"("elements": "PRE")"),
      series("assumed_weather", plant, R"("elements": "PET")"), plant.local_area_km2,
      is_upper ? 0.49 : 0.56, is_upper ? 0.4 : 0.6);
}

/// Full in winter, and drawn down for the flood season.
std::string yearly_limits(const Plant& plant) {
  return fmt::format(R"("initial_level": {0}, "final_level": {0}, "firm_output_mw": {2:g},
     "max_level": {{"06-01": {0}, "06-21": {1}, "09-01": {1}, "09-21": {0}}},
     "target_level": {{"02-01": {0}, "06-21": {1}, "09-01": {1}, "10-21": {0}}})",
                     plant.normal_level, plant.flood_limit_level, 0.18 * plant.installed_mw);
}

std::string year_of_inflow(const Plant& plant) {
  return fmt::format(
      "{},\n     {}",
      series("assumed_inflow", plant, R"json("every": "dekad", "agg": "mean(Q)")json"),
      yearly_limits(plant));
}

std::string year_of_forecast(const Plant& plant) {
  if (!is_forecast(plant)) return year_of_inflow(plant);
  return fmt::format(
      "{},\n     {}",
      series("forecast", plant,
             R"json("where": "issued='2023-01-01'", "every": "dekad", "agg": "mean(flow)")json"),
      yearly_limits(plant));
}

/// The flood storage may be used, but must be empty again at the end.
std::string flood_season(const Plant& plant) {
  return fmt::format(R"({0},
     "initial_level": {1}, "final_level": {1}, "max_level": {2})",
                     series("assumed_inflow", plant,
                            R"("elements": "Q", "from": "2023-07-01", "to": "2023-08-31")"),
                     plant.flood_limit_level, plant.normal_level);
}

/// `inflow_and_limits` gives what follows a plant's `"local_inflow": `.
std::string cascade_request(std::string_view head, std::string (*inflow_and_limits)(const Plant&)) {
  std::vector<std::string> items;
  for (const Plant& plant : plants) {
    std::string curves;
    for (const std::string_view curve :
         {"storage_curve", "tailwater_curve", "discharge_capacity", "output_limit"})
      curves +=
          fmt::format("     \"{}\": {{\"$file\": \"{}\"}},\n", curve, curve_name(plant, curve));
    items.push_back(fmt::format(
        R"(    {{"name": "{0}", "installed_mw": {1}, "output_coefficient": 8.8,
{2}     "travel_time_h": {3}, "initial_outflow": {4}, "min_outflow": {4}, "min_level": {5},
     "local_inflow": {6}}})",
        plant.id, plant.installed_mw, curves, plant.travel_hours, plant.min_outflow,
        plant.lowest_level, inflow_and_limits(plant)));
  }
  return fmt::format("{{\n  {},\n  \"plants\": [\n{}\n  ]\n}}\n", head, fmt::join(items, ",\n"));
}

}  // namespace

std::vector<GeneratedFile> cascade_files() {
  constexpr std::string_view dekads = R"("step": "dekad")";
  std::vector<GeneratedFile> files{
      {"demo/cascade/README.txt", std::string(note), ""},
      {"demo/cascade/plan.json", cascade_request(dekads, year_of_forecast), ""},
      {"demo/requests/cascade_simulation/rules.json", cascade_request(dekads, year_of_inflow), ""},
      {"demo/requests/cascade_schedule/energy.json", cascade_request(dekads, year_of_inflow), ""},
      {"demo/requests/cascade_schedule/flood.json",
       cascade_request(R"("objective": "flood_peak", "step": "1d")", flood_season), ""}};
  for (const Plant& plant : plants) {
    add_curves(files, plant);
    if (is_forecast(plant))
      files.push_back(
          {fmt::format("demo/requests/xaj/{}.json", plant.id), runoff_request(plant), ""});
  }
  return files;
}

}  // namespace hymet::demo
