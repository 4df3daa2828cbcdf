#include <algorithm>

#include "core/error.hpp"
#include "models/hydrology/muskingum.hpp"
#include "service/models/builtin/xaj_request.hpp"

namespace hymet::builtin {
namespace {

void add_share(std::span<double> total, std::span<const double> part, double share) {
  for (std::size_t i = 0; i < total.size(); ++i) total[i] += share * part[i];
}

std::vector<double> scaled(std::vector<double> values, double factor) {
  for (double& value : values) value *= factor;
  return values;
}

Result write(const hydrology::XajBalance& balance) {
  Result json;
  json.number("rain", balance.rain).number("created", balance.created);
  json.number("evaporation", balance.evaporation).number("runoff", balance.runoff);
  return json.number("storage_change", balance.storage_change)
      .number("discarded", balance.discarded);
}

void add_warnings(std::vector<std::string>& all, const hydrology::XajParameters& p, double hours) {
  if (p.reaches == 0) return;
  for (std::string& warning : hydrology::warnings({p.ke_hours, p.xe}, hours)) {
    if (std::ranges::count(all, warning) == 0) all.push_back(std::move(warning));
  }
}

Result run(const Value& request, RunControl& control) {
  Timeline timeline;
  const XajRequest model(request, timeline);
  const std::size_t size = timeline.size();
  std::vector<double> flow(size), evaporation(size), its_flow(size), its_evaporation(size);
  hydrology::XajBalance balance;
  std::vector<Result> states, named;
  std::vector<std::string> warnings;
  for (const Subbasin& basin : model.basins) {
    check_running(control);
    XajStart start = model.start(basin, model.values);
    if (!start.fault.empty()) {
      throw Error(Fault::bad_input,
                  start.fault + (basin.place.empty() ? "" : ", for " + basin.place));
    }
    balance.add(model.run(basin, start, its_flow, its_evaporation), basin.share);
    add_share(flow, its_flow, basin.share);
    add_share(evaporation, its_evaporation, basin.share);
    states.push_back(model.write(start.state));
    add_warnings(warnings, start.parameters, model.step_hours);
    if (basin.name.empty()) continue;
    named.emplace_back().text("name", basin.name);
    named.back().numbers("flow", scaled(its_flow, model.flow_of_a_mm(basin.area_km2)));
  }

  Result result;
  timeline.write(result);
  if (model.area_km2 > 0) result.numbers("flow", scaled(flow, model.flow_of_a_mm(model.area_km2)));
  result.numbers("flow_mm", flow).numbers("evaporation", evaporation);
  if (!named.empty()) result.objects("subbasins", named);
  if (request.has("subbasins")) {
    result.objects("final_state", states);
  } else {
    result.object("final_state", states[0]);
  }
  return result.object("balance", write(balance)).texts("warnings", warnings);
}

}  // namespace

Fittable fittable_xaj(const Value& request, Timeline& timeline) {
  XajRequest model(request, timeline);
  const bool has_area = model.area_km2 > 0;
  Fittable fittable{{xaj_parameters().begin(), xaj_parameters().end()},
                    model.values,
                    {},
                    has_area ? "m3/s" : "mm"};
  for (std::size_t i = 0; i < model.values.size(); ++i)
    fittable.is_needed.push_back(model.needs(i));
  const double factor = has_area ? model.flow_of_a_mm(model.area_km2) : 1;
  fittable.run = [model = std::move(model), factor](std::span<const double> values,
                                                    std::span<double> flow) {
    std::ranges::fill(flow, 0);
    std::vector<double> its_flow(flow.size());
    for (const Subbasin& basin : model.basins) {
      XajStart start = model.start(basin, values);
      if (!start.fault.empty()) return start.fault;
      model.run(basin, start, its_flow);
      add_share(flow, its_flow, basin.share * factor);
    }
    return std::string();
  };
  return fittable;
}

Declaration xaj_model() {
  const Fields balance{{"rain", "mm", "what came in"},
                       {"created", "mm", "evaporated from empty soil or impervious ground"},
                       {"evaporation", "mm", "what went up"},
                       {"runoff", "mm", "what went to the rivers"},
                       {"storage_change", "mm", "the gain in soil and free water"},
                       {"discarded", "mm", "cut off at a store's capacity"}};
  return {
      "xaj",
      "Turns rain into flow, by the Xin'anjiang model with three sources",
      xaj_request_fields(),
      {time_field,
       {"flow", "m3/s", "series of flow at the outlet, if the area is known"},
       {"flow_mm", "mm", "the same, as a depth in each step"},
       {"evaporation", "mm", "series of actual evaporation"},
       {"subbasins",
        "",
        "those with a name",
        optional,
        {{"name", "", "as in the request"}, {"flow", "m3/s", "its part of the outlet's flow"}}},
       {"final_state", "", "the initial_state of a run that goes on from here"},
       {"balance", "", "totals; the first two add up to the other four", required, balance},
       {"warnings", "", "says so if a reach has a negative routing weight"}},
      R"({"rain": [0, 12, 48, 20, 3, 0, 0], "pet": [4, 2, 1, 1, 2, 4, 4], "dt_h": 24, "area_km2": 1200,
 "parameters": {"K": 0.9, "B": 0.3, "IM": 0.02, "UM": 20, "LM": 70, "DM": 60, "C": 0.15, "SM": 30,
                "EX": 1.3, "KI": 0.4, "KG": 0.3, "CS": 0.3, "L": 1, "CI": 0.7, "CG": 0.99}})",
      run};
}

}  // namespace hymet::builtin
