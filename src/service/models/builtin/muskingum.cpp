#include "models/hydrology/muskingum.hpp"

#include "service/models/builtin/hydrology.hpp"
#include "service/models/builtin/timeline.hpp"

namespace hymet::builtin {
namespace {

Result run(const Value& request, RunControl& /*control*/) {
  Timeline timeline;
  std::vector<double> flow = timeline.read(request["inflow"]);
  const double step = request["dt_h"].positive();
  timeline.check_step(step, request["dt_h"]);
  const hydrology::Reach reach{.k_hours = request["K_h"].positive(),
                               .x = request["x"].number_in(-10, 0.5),
                               .pieces = request["reaches"].count(1, 1000)};
  hydrology::route(reach, step, request["initial_outflow"].number_or(flow[0]), flow);
  Result result;
  timeline.write(result);
  return result.numbers("outflow", flow).texts("warnings", hydrology::warnings(reach, step));
}

}  // namespace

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
