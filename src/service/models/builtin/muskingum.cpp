#include "models/hydrology/muskingum.hpp"

#include <algorithm>
#include <cmath>

#include "service/models/builtin/hydrology.hpp"

namespace hymet::builtin {
namespace {

constexpr Parameter travel_time{"K_h", "h", "", 1e-6, 1e9};
constexpr Parameter weight{"x", "", "", -10, 0.5, 0, 0.5};

/// A request, apart from the reach's two parameters.
struct Routing {
  Routing(const Value& request, Timeline& timeline)
      : inflow(timeline.read(request["inflow"])),
        step_hours(request["dt_h"].positive()),
        first_outflow(request["initial_outflow"].number_or(inflow[0])),
        pieces(request["reaches"].count(1, 1000)) {
    timeline.check_step(step_hours, request["dt_h"]);
  }

  std::vector<double> inflow;
  double step_hours;
  double first_outflow;
  std::size_t pieces;
};

Result run(const Value& request, RunControl& /*control*/) {
  Timeline timeline;
  Routing routing(request, timeline);
  const hydrology::Reach reach{travel_time.read(request["K_h"]), weight.read(request["x"]),
                               routing.pieces};
  std::vector<double> flow = std::move(routing.inflow);
  hydrology::route(reach, routing.step_hours, routing.first_outflow, flow);
  Result result;
  timeline.write(result);
  result.numbers("outflow", flow);
  return result.texts("warnings", hydrology::warnings(reach, routing.step_hours));
}

}  // namespace

Fittable fittable_muskingum(const Value& request, Timeline& timeline) {
  const Routing routing(request, timeline);
  Fittable model{{travel_time, weight}, {}, {true, true}, any_unit};
  model.parameters[0].low = routing.step_hours / 100;
  model.parameters[0].high = routing.step_hours * routing.inflow.size();
  for (const Parameter& parameter : model.parameters) {
    const Value given = request[parameter.name];
    model.values.push_back(given.is_null() ? NAN : parameter.read(given));
  }
  model.run = [routing](std::span<const double> values, std::span<double> flow) {
    std::copy_n(routing.inflow.begin(), flow.size(), flow.begin());
    hydrology::route({values[0], values[1], routing.pieces}, routing.step_hours,
                     routing.first_outflow, flow);
    return std::string();
  };
  return model;
}

Declaration muskingum_model() {
  return {
      "muskingum",
      "Routes a flood down a river reach",
      {{"inflow", any_unit, "series of flow into the reach"},
       {"dt_h", "h", "time between values"},
       {"K_h", "h", "travel time through the whole reach"},
       {"x", "", "weight of inflow in the reach's storage, at most 0.5"},
       {"initial_outflow", any_unit, "outflow at the first time; else the first inflow", optional},
       {"reaches", "", "equal pieces to cut the reach into", "1"}},
      {time_field,
       {"outflow", any_unit, "series of flow out of the reach, in the inflow's unit"},
       {"warnings", "", "says so if a routing weight is negative"}},
      R"({"K_h": 2, "x": 0.25, "dt_h": 1, "inflow": [10, 50, 90, 60, 30, 10]})",
      run};
}

}  // namespace hymet::builtin
