#include "service/models/builtin/xaj_request.hpp"

namespace hymet::builtin {

std::span<const Parameter> xaj_parameters() {
  static constexpr Parameter all[] = {
      {"K", "", "potential evaporation over pet", 0, 10, 0.1, 1},
      {"B", "", "exponent of the soil's capacity curve", 0, 10, 0.1, 0.4},
      {"IM", "", "impervious share of the area", 0, 0.999, 0.01, 0.1},
      {"UM", "mm", "capacity of the upper soil", 0, 1e4, 0, 20},
      {"LM", "mm", "capacity of the lower soil", 0.001, 1e4, 60, 90},
      {"DM", "mm", "capacity of the deep soil", 0, 1e4, 60, 120},
      {"C", "", "coefficient of deep evaporation", 0, 1, 0, 0.2},
      {"SM", "mm", "capacity for free water", 0.001, 1e4, 1, 100},
      {"EX", "", "exponent of the free water's capacity curve", 0.001, 10, 1, 1.5},
      {"KI", "", "share of free water that becomes interflow in a day", 0, 1, 0, 0.7},
      {"KG", "", "share that becomes groundwater in a day; KI + KG < 1", 0, 1, 0, 0.7},
      {"CS", "", "daily recession of the channel; optional for eh5_surface", 0, 1, 0, 1},
      {"L", "steps", "whole lag of the channel; optional for eh5_surface", 0, 1e5, 1, 10, true},
      {"CI", "", "daily recession of interflow", 0, 1, 0, 0.9},
      {"CG", "", "daily recession of groundwater", 0, 1, 0.98, 0.998},
      {"WM", "mm", "UM + LM + DM, in place of DM", 0.001, 3e4},
      {"CS_surface", "", "daily recession of surface flow; only eh5_surface needs it", 0, 1, 0, 1},
      {"KE_h", "h", "travel time of a Muskingum reach below the basin; optional", 1e-6, 1e9},
      {"XE", "", "that reach's weight of inflow; needed with KE_h", -10, 0.5}};
  return all;
}

Fields xaj_state_fields() {
  return {{"WU", "mm", "water in the upper soil; else half of UM", optional},
          {"WL", "mm", "water in the lower soil; else half of LM", optional},
          {"WD", "mm", "water in the deep soil; else half of DM", optional},
          {"S", "mm", "free water on the contributing area; else half of SM", optional},
          {"FR", "", "contributing share of the area", "0.1"},
          {"QS", "mm", "surface flow in the last step", "0"},
          {"QI", "mm", "interflow in the last step; else 0.1 a day", optional},
          {"QG", "mm", "groundwater flow in the last step; else 0.1 a day", optional},
          {"Q", "mm", "the channel's outflow in the last step", optional},
          {"QT", "mm", "the channel's last L inflows, oldest first", optional},
          {"reach", "mm", "flows at the ends of the reaches; else they are dry", optional},
          {"dt_h", "h", "the step that these flows are for; else the request's", optional}};
}

Fields xaj_request_fields() {
  Fields parameters;
  for (const Parameter& parameter : xaj_parameters()) {
    parameters.push_back({parameter.name, parameter.unit, parameter.meaning, optional});
  }
  const Fields subbasin{
      {"area_km2", "km2", "its area"},
      {"name", "", "gives it a series of its own in the result", optional},
      {"weights", "", "its share of each of the gauges, with a sum of 1", optional},
      {"rain", "mm", "its own series, in place of weights; else the request's", optional},
      {"pet", "mm", "its own series; else the request's", optional},
      {"parameters", "", "those in which it differs", optional},
      {"reaches", "", "reaches of KE_h and XE down to the outlet; else 1 if KE_h is given",
       optional}};
  return {
      {"rain", "mm", "series of rain in each step; needed unless subbasins have theirs", optional},
      {"pet", "mm", "series of potential or pan evaporation in each step"},
      {"dt_h", "h", "the step, at most 24"},
      {"area_km2", "km2", "the basin's area, for flow in m3/s; else that of subbasins", optional},
      {"variant", "", "hf, eh, hf5, eh5 or eh5_surface", R"("hf")"},
      {"parameters", "", "each is needed, unless it says otherwise", required, parameters},
      {"initial_state", "", "one state, or a list with one for each sub-basin", optional,
       xaj_state_fields()},
      {"gauges", "mm", "list of series of rain, for the weights of subbasins", optional},
      {"subbasins", "", "list of parts, whose flows are summed", optional, subbasin}};
}

}  // namespace hymet::builtin
