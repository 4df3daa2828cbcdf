#include "models/reservoirs/schedule.hpp"
#include "service/models/builtin/reservoirs_plants.hpp"

namespace hymet::builtin {
namespace {

using reservoirs::Cascade;
using reservoirs::Operation;

Operation read_operation(const Value& plant, Calendar& calendar) {
  if (plant.has("release") && plant.has("level"))
    plant.refuse("it has both release and level", "Give one: the other follows from it.");
  if (plant.has("release")) return {Operation::Kind::release, calendar.means(plant["release"])};
  if (plant.has("level")) return {Operation::Kind::level, calendar.levels(plant["level"])};
  if (!plant.has("target_level"))
    plant.refuse("nothing says how it is run", "Add release, level or target_level.");
  return {Operation::Kind::rule, calendar.levels(plant["target_level"])};
}

Result plant_result(const reservoirs::Plant& plant, const reservoirs::PlantRun& run) {
  Result result;
  result.text("name", plant.name).number("energy_mwh", run.energy_mwh);
  result.numbers("inflow", run.inflow).numbers("release", run.outflow);
  result.numbers("level", run.level).numbers("storage", run.storage);
  result.numbers("turbine_flow", run.turbine_flow).numbers("spill", run.spill);
  result.numbers("output_mw", run.output);
  if (plant.powerhouse) result.numbers("tailwater", run.tailwater).numbers("head", run.head);
  return result;
}

Result cascade_result(const Cascade& cascade, const Calendar& calendar,
                      const reservoirs::CascadeRun& run) {
  std::vector<Result> violations;
  for (const auto& [limit, value] : run.violations) {
    Result& broken = violations.emplace_back();
    if (!limit.place.empty()) broken.text("plant", limit.place);
    broken.text("constraint", limit.constraint).number("period", limit.period + 1);
    if (cascade.periods.is_dated()) broken.text("start", cascade.periods.edge_text(limit.period));
    broken.number("value", value).number("limit", limit.value);
  }
  std::vector<Result> plants;
  for (std::size_t i = 0; i < run.plants.size(); ++i)
    plants.push_back(plant_result(cascade.plants[i], run.plants[i]));
  Result result;
  result.number("energy_mwh", run.energy_mwh).number("peak_flow", run.peak_flow);
  result.objects("violations", violations);
  calendar.write(result);
  result.numbers("total_output_mw", run.output).numbers("downstream_flow", run.downstream_flow);
  return result.objects("plants", plants);
}

Fields result_fields() {
  return {{"energy_mwh", "MWh", "of all plants and periods"},
          {"peak_flow", "m3/s", "the greatest flow downstream, with what is under way at the end"},
          {"violations",
           "",
           "each constraint broken in each period",
           required,
           {{"plant", "", "absent for the whole cascade", optional},
            {"constraint", "", "the field that sets it"},
            {"period", "", "counted from 1"},
            {"start", "", "of the period, if known", optional},
            {"value", "", "what there was"},
            {"limit", "", "what was allowed"}}},
          time_field,
          {"total_output_mw", "MW", "series, of all plants"},
          {"downstream_flow", "m3/s", "series, at the point downstream"},
          {"plants",
           "",
           "in the request's order",
           required,
           {{"name", "", "as given"},
            {"energy_mwh", "MWh", "over all periods"},
            {"inflow", "m3/s", "series, with the releases from above"},
            {"release", "m3/s", "series: turbine flow and spill"},
            {"level", "m", "series, at each period's end"},
            {"storage", "1e8 m3", "series, at each period's end"},
            {"turbine_flow", "m3/s", "series"},
            {"spill", "m3/s", "series"},
            {"output_mw", "MW", "series"},
            {"tailwater", "m", "series, if it has a powerhouse", optional},
            {"head", "m", "series, if it has a powerhouse", optional}}}};
}

Result run_simulation(const Value& request, RunControl& control) {
  Calendar calendar = cascade_calendar(request, 2'000'000);
  const Cascade cascade = read_cascade(request, calendar);
  std::vector<Operation> operations;
  for (const Value& plant : request["plants"].items())
    operations.push_back(read_operation(plant, calendar));
  return cascade_result(cascade, calendar, simulate(cascade, operations, checkpoint_of(control)));
}

Result run_schedule(const Value& request, RunControl& control) {
  const auto objective = request["objective"].choice({"energy", "flood_peak"}) == 0
                             ? reservoirs::Objective::energy
                             : reservoirs::Objective::flood_peak;
  Calendar calendar = cascade_calendar(request, 60'000);
  const Cascade cascade = read_cascade(request, calendar);
  std::vector<Operation> rules;
  for (const Value& plant : request["plants"].items()) {
    if (plant.has("target_level")) rules.push_back(read_operation(plant, calendar));
  }
  if (rules.size() < cascade.plants.size()) rules.clear();
  return cascade_result(cascade, calendar,
                        schedule(cascade, objective, rules, checkpoint_of(control)));
}

constexpr std::string_view example = R"({
  "start": "2024-05-01",
  "step": "dekad",
  "plants": [
    {"name": "Upper", "local_inflow": [300, 420, 650, 1100, 900, 500],
     "storage_curve": {"level": [200, 220, 240], "storage": [4, 9, 17]},
     "tailwater_curve": {"outflow": [0, 1000, 4000], "level": [140, 143, 148]},
     "installed_mw": 600, "output_coefficient": 8.5, "firm_output_mw": 200,
     "initial_level": 230, "final_level": 230, "min_level": 205,
     "max_level": {"05-11": 240, "06-01": 232, "08-31": 232, "10-01": 240},
     "min_outflow": 100, "target_level": 230},
    {"name": "Lower", "local_inflow": 40,
     "storage_curve": {"level": [135, 145], "storage": [1, 2]},
     "tailwater_curve": {"outflow": [0, 4000], "level": [110, 116]},
     "installed_mw": 220, "output_coefficient": 8.4,
     "initial_level": 142, "final_level": 142, "min_level": 138, "max_level": 143,
     "target_level": 142}
  ]
})";

}  // namespace

Declaration cascade_simulation_model() {
  return {"cascade_simulation",
          "Runs a cascade by releases, levels or operating rules",
          cascade_fields(
              {{"release", "m3/s", "by period; it overrides target_level", optional},
               {"level", "m", "by period, at its end; it overrides target_level", optional}}),
          result_fields(),
          example,
          run_simulation};
}

Declaration cascade_schedule_model() {
  Fields fields = cascade_fields({});
  fields.insert(fields.begin(),
                {"objective", "", "energy, or flood_peak for the lowest peak_flow", R"("energy")"});
  return {"cascade_schedule",
          "Finds a cascade's releases for the most energy or the lowest flood peak",
          std::move(fields),
          result_fields(),
          example,
          run_schedule};
}

}  // namespace hymet::builtin
