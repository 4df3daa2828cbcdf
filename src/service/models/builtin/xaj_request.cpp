#include "service/models/builtin/xaj_request.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/text.hpp"

namespace hymet::builtin {
namespace {

using hydrology::XajState;
using hydrology::XajVariant;

/// In the order of xaj_parameters().
enum Index : std::uint8_t {
  k,
  b,
  im,
  um,
  lm,
  dm,
  c,
  sm,
  ex,
  ki,
  kg,
  cs,
  lag,
  ci,
  cg,
  wm,
  cs_surface,
  ke,
  xe
};

/// Far more than any day has brought, and less than the customary codes for a missing value.
constexpr double most_mm = 3000;
constexpr std::size_t most_basin_steps = 50'000'000;

std::vector<double> read_depths(const Value& series, Timeline& timeline) {
  std::vector<double> depths = timeline.read(series);
  const auto odd = std::ranges::find_if(depths, [](double mm) { return mm < 0 || mm > most_mm; });
  if (odd == depths.end()) return depths;
  series.refuse_item(odd - depths.begin(), fmt::format("{} is not from 0 to {} mm", *odd, most_mm),
                     "If it is a code for a missing value, supply the value.");
}

std::vector<double> read_values(const Value& given) {
  std::vector<double> values;
  for (const Parameter& parameter : xaj_parameters()) {
    const Value value = given[parameter.name];
    values.push_back(value.is_null() ? NAN : parameter.read(value));
  }
  if (given.has("WM") && given.has("DM")) given.refuse("it has both WM and DM", "Give one.");
  return values;
}

XajState read_state(const Value& given, double step_hours) {
  const double its_step = given.has("dt_h") ? given["dt_h"].number_in(1.0 / 60, 24) : step_hours;
  const auto depth = [&](std::string_view name, double usual) {
    return given.has(name) ? given[name].non_negative() : usual;
  };
  const double usual_flow = 0.1 * (its_step / 24);
  XajState state{depth("WU", NAN),
                 depth("WL", NAN),
                 depth("WD", NAN),
                 depth("S", NAN),
                 given["FR"].number_in(0, 1),
                 depth("QS", 0),
                 depth("QI", usual_flow),
                 depth("QG", usual_flow)};
  if (given.has("Q")) state.q = given["Q"].non_negative();
  if (given.has("QT")) state.qt = given["QT"].numbers();
  if (given.has("reach")) state.reach = given["reach"].numbers();
  if (state.qt.size() * its_step / step_hours > xaj_parameters()[lag].most) {
    given["QT"].refuse("it is longer than any lag");
  }
  if (its_step != step_hours) change_step(state, step_hours / its_step);
  return state;
}

std::vector<double> weigh(const Value& given, const std::vector<std::vector<double>>& gauges) {
  if (gauges.empty()) given.refuse("the request has no gauges to weigh");
  const std::vector<double> weights = given.numbers_for(gauges.size());
  const double sum = std::reduce(weights.begin(), weights.end());
  if (std::abs(sum - 1) > 0.005 || std::ranges::min(weights) < 0) {
    given.refuse(fmt::format("they must be 0 or more and sum to 1; their sum is {:g}", sum));
  }
  std::vector<double> rain(gauges[0].size());
  for (std::size_t gauge = 0; gauge < gauges.size(); ++gauge) {
    for (std::size_t i = 0; i < rain.size(); ++i) rain[i] += weights[gauge] * gauges[gauge][i];
  }
  return rain;
}

std::vector<Subbasin> read_basins(const Value& request, Timeline& timeline) {
  std::vector<double> rain;
  if (request.has("rain")) rain = read_depths(request["rain"], timeline);
  std::vector<std::vector<double>> gauges;
  for (const Value& gauge : request["gauges"].items())
    gauges.push_back(read_depths(gauge, timeline));
  const std::vector<Value> parts = request["subbasins"].items();
  if (!gauges.empty() &&
      std::ranges::none_of(parts, [](auto& part) { return part.has("weights"); })) {
    request["gauges"].refuse("no sub-basin has weights for them");
  }
  if (parts.size() * timeline.size() > most_basin_steps) {
    request["subbasins"].refuse(
        fmt::format("they have more than {} steps in all", most_basin_steps),
        "Run it in parts, each from the final_state of the one before.");
  }

  std::vector<Subbasin> basins;
  if (parts.empty()) {
    if (rain.empty()) request.refuse("rain is required", "Add it, as a series in mm.");
    basins.push_back({.rain = rain, .values = std::vector<double>(xaj_parameters().size(), NAN)});
  }
  const FieldSpec& parameters = request["parameters"].field();
  for (const Value& part : parts) {
    const Value own(part["parameters"].json(), parameters, part["parameters"].place());
    own.check_fields();
    Subbasin basin{
        .place = part.place(), .area_km2 = part["area_km2"].positive(), .values = read_values(own)};
    if (part.has("name")) basin.name = part["name"].text();
    if (part.has("reaches")) basin.reaches = part["reaches"].count(0, 1000);
    if (part.has("pet")) basin.pet = read_depths(part["pet"], timeline);
    if (part.has("rain") && part.has("weights")) part.refuse("it has both rain and weights");
    if (part.has("weights")) {
      basin.rain = weigh(part["weights"], gauges);
    } else {
      basin.rain = part.has("rain") ? read_depths(part["rain"], timeline) : rain;
    }
    if (basin.rain.empty()) part.refuse("it has no rain", "Give it weights, or rain of its own.");
    basins.push_back(std::move(basin));
  }
  return basins;
}

bool is_needed(std::size_t index, XajVariant variant) {
  if (index == cs || index == lag) return variant != XajVariant::eh5_surface;
  return index == cs_surface ? variant == XajVariant::eh5_surface : index < wm;
}

/// Fills the stores that are not given, and says what does not fit the parameters.
std::string fit_state(XajState& state, const hydrology::XajParameters& p) {
  struct Store {
    std::string_view name;
    double& held;
    double capacity;
  };
  for (const auto& [name, held, capacity] : {Store{"WU", state.wu, p.um},
                                             {"WL", state.wl, p.lm},
                                             {"WD", state.wd, p.dm},
                                             {"S", state.s, p.sm}}) {
    if (std::isnan(held)) held = capacity / 2;
    if (held > capacity + 1e-9) {
      return fmt::format("initial_state.{} is {} mm, but its capacity is {}", name, held, capacity);
    }
  }
  if (state.qt.size() > p.lag) {
    return fmt::format("initial_state.QT lasts {}, but L is {}", counted(state.qt.size(), "step"),
                       p.lag);
  }
  if (state.reach.empty() || (p.reaches > 0 && state.reach.size() == p.reaches + 1)) return {};
  return fmt::format("initial_state.reach is for {} reaches, but there are {}",
                     state.reach.size() - 1, p.reaches);
}

}  // namespace

XajRequest::XajRequest(const Value& request, Timeline& timeline)
    : variant(static_cast<XajVariant>(
          request["variant"].choice({"hf", "eh", "hf5", "eh5", "eh5_surface"}))),
      step_hours(request["dt_h"].number_in(1.0 / 60, 24)),
      pet(read_depths(request["pet"], timeline)),
      values(read_values(request["parameters"])),
      basins(read_basins(request, timeline)) {
  timeline.check_step(step_hours, request["dt_h"]);
  for (const Subbasin& basin : basins) area_km2 += basin.area_km2;
  if (area_km2 > 0) {
    for (Subbasin& basin : basins) basin.share = basin.area_km2 / area_km2;
  }
  if (request.has("area_km2")) {
    const double stated = request["area_km2"].positive();
    if (area_km2 == 0) area_km2 = stated;
    // Published sub-basins seldom add up exactly.
    if (std::abs(stated / area_km2 - 1) > 0.01) {
      request["area_km2"].refuse(fmt::format("the sub-basins add up to {:g} km2", area_km2));
    }
  }

  const Value state = request["initial_state"];
  const std::vector<Value> states = state.is_list() ? state.items() : std::vector{state};
  if (state.is_list() && states.size() != basins.size()) {
    state.refuse(fmt::format("it has {}, for {}", counted(states.size(), "state"),
                             counted(basins.size(), "sub-basin")));
  }
  for (std::size_t i = 0; i < basins.size(); ++i) {
    basins[i].state = read_state(states[i % states.size()], step_hours);
  }
}

bool XajRequest::needs(std::size_t parameter) const {
  const auto lacks = [&](const Subbasin& basin) {
    return std::isnan(basin.values[parameter]) &&
           (parameter != dm || (std::isnan(basin.values[wm]) && std::isnan(values[wm])));
  };
  return is_needed(parameter, variant) && std::ranges::any_of(basins, lacks);
}

XajStart XajRequest::start(const Subbasin& basin, std::span<const double> shared) const {
  if (!std::isunordered(shared[wm], shared[dm]))
    return {.fault = "fit DM without giving or fitting WM"};
  std::vector<double> v = basin.values;
  const bool has_own_dm = !std::isnan(v[dm]);
  std::ranges::transform(v, shared, v.begin(),
                         [](double own, double common) { return std::isnan(own) ? common : own; });
  const bool takes_wm = !std::isnan(basin.values[wm]) || (!has_own_dm && std::isnan(v[dm]));
  if (takes_wm) v[dm] = v[wm] - v[um] - v[lm];
  const std::size_t reaches =
      basin.reaches.value_or(std::isnan(v[ke]) && std::isnan(v[xe]) ? 0 : 1);
  for (std::size_t i = 0; i < v.size(); ++i) {
    if (!std::isnan(v[i])) continue;
    if (is_needed(i, variant) || (i >= ke && reaches > 0)) {
      return {.fault = fmt::format("parameters.{} is required", xaj_parameters()[i].name)};
    }
    v[i] = 0;
  }
  if (v[dm] < 0) return {.fault = "parameters.WM is less than UM + LM"};
  if (v[ki] + v[kg] >= 1) return {.fault = "parameters.KI and KG must add up to less than 1"};
  XajStart start{{.k = v[k],
                  .b = v[b],
                  .im = v[im],
                  .um = v[um],
                  .lm = v[lm],
                  .dm = v[dm],
                  .c = v[c],
                  .sm = v[sm],
                  .ex = v[ex],
                  .ki = v[ki],
                  .kg = v[kg],
                  .cs_surface = v[cs_surface],
                  .ci = v[ci],
                  .cg = v[cg],
                  .cs = v[cs],
                  .lag = static_cast<std::size_t>(v[lag]),
                  .reaches = reaches,
                  .ke_hours = v[ke],
                  .xe = v[xe]},
                 basin.state};
  start.fault = fit_state(start.state, start.parameters);
  return start;
}

hydrology::XajBalance XajRequest::run(const Subbasin& basin, XajStart& start,
                                      std::span<double> flow, std::span<double> evaporation) const {
  return run_xaj(variant, start.parameters, step_hours, start.state,
                 {basin.rain, basin.pet.empty() ? pet : basin.pet, flow, evaporation});
}

Result XajRequest::write(const XajState& state) const {
  Result json;
  json.number("WU", state.wu).number("WL", state.wl).number("WD", state.wd);
  json.number("S", state.s).number("FR", state.fr);
  json.number("QS", state.qs).number("QI", state.qi).number("QG", state.qg);
  json.number("Q", state.q.value_or(NAN)).numbers("QT", state.qt);
  if (!state.reach.empty()) json.numbers("reach", state.reach);
  return json.number("dt_h", step_hours);
}

}  // namespace hymet::builtin
