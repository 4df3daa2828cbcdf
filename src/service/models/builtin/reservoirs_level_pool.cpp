#include "models/reservoirs/level_pool.hpp"
#include "service/models/builtin/reservoirs.hpp"

namespace hymet::builtin {
namespace {

using reservoirs::Curve;
using reservoirs::Series;

/// A curve's outflow and storage have no unit of their own, so any that they state must suit the
/// inflow's.
void check_units(const Value& inflow, const Value& curve) {
  const auto unit_of = [](const Value& series) {
    return series.has("unit") ? series.note("unit").text() : "";
  };
  const std::string outflow = unit_of(curve["outflow"]);
  const std::string flow = inflow.has("unit") ? unit_of(inflow) : outflow;
  const std::string storage = unit_of(curve["storage"]);
  if (!outflow.empty() && !is_same_unit(outflow, flow))
    curve["outflow"].refuse("its unit is " + outflow + ", and the inflow's is " + flow);
  const bool is_in_feet = is_same_unit(storage, "ft3") && (flow.empty() || flow == "cfs");
  if (!storage.empty() && !is_in_feet &&
      !is_same_unit(storage + "/s", flow.empty() ? "m3/s" : flow)) {
    curve["storage"].refuse("its unit is " + storage + ", and must be the flows' times a second",
                            "For flows in m3/s, give it in m3. Units are not converted.");
  }
}

Result run(const Value& request, RunControl& /*control*/) {
  Timeline timeline;
  const Series inflow = timeline.read(request["inflow"]);
  const Series times = request["time_s"].numbers_for(inflow.size());
  // The Timeline takes the step after a date, but the one before a time of day.
  Series hours(timeline.time_at(0).size() > 10 ? 1 : 0);
  for (std::size_t i = 1; i < times.size(); ++i) hours.push_back((times[i] - times[i - 1]) / 3600);
  hours.resize(times.size());
  timeline.check_steps(hours, request["time_s"]);

  const Value table = request["curve"];
  check_units(request["inflow"], table);
  const bool extrapolates = request["extrapolate"].flag();
  const auto curve = [&](std::string_view y, Curve::Rise rise) {
    return read_curve(table, "the curve", "storage", y, rise, extrapolates);
  };
  const Curve outflow = curve("outflow", Curve::Rise::or_level);
  const auto [outflows, storages] =
      route_level_pool(outflow, request["initial_storage"].number(), times, inflow);

  Result result;
  timeline.write(result);
  result.numbers("outflow", outflows).numbers("storage", storages);
  if (!table.has("level")) return result;
  const Curve level = curve("level", Curve::Rise::strictly);
  Series levels;
  for (const double storage : storages) levels.push_back(level(storage));
  return result.numbers("level", levels);
}

}  // namespace

Declaration level_pool_model() {
  return {"level_pool",
          "Routes a flood through a reservoir whose outflow follows its level",
          {{"inflow", any_unit, "series of flow into the pool"},
           {"time_s", "s", "the time of each inflow; steps may vary"},
           {"curve",
            "",
            "points from lowest to highest",
            required,
            {{"level", "", "pool level, in any unit", optional},
             {"storage", "", "in the flows' unit times a second: m3 for m3/s"},
             {"outflow", "", "in the inflow's unit"}}},
           {"initial_storage", "", "storage at the first time, in the curve's unit"},
           extrapolate_field},
          {time_field,
           {"outflow", any_unit, "series of flow out of the pool"},
           {"storage", "", "series, in the curve's unit"},
           {"level", "", "series, if the curve has levels", optional}},
          R"({
  "curve": {"level": [100, 101, 102], "storage": [0, 400000, 900000], "outflow": [0, 30, 85]},
  "initial_storage": 0,
  "time_s": [0, 3600, 7200, 10800, 14400, 18000],
  "inflow": [0, 60, 120, 80, 30, 0]
})",
          run};
}

}  // namespace hymet::builtin
