#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/hydrology/grade.hpp"
#include "service/models/builtin/hydrology.hpp"

namespace hymet::builtin {
namespace {

using hydrology::Tally;
using hydrology::Verdict;
using Limits = hydrology::GradeThresholds;

constexpr std::string_view usual_edition = "GB/T 22482-2008";

struct Threshold {
  FieldSpec field;
  double Limits::* member;
};

/// With the values of the usual edition.
const std::vector<Threshold>& thresholds() {
  static const std::vector<Threshold> all{
      {{"dc_a", "", "grade A needs a deterministic coefficient above this", "0.9"}, &Limits::dc_a},
      {{"dc_b", "", "grade B needs at least this", "0.7"}, &Limits::dc_b},
      {{"dc_c", "", "grade C needs at least this", "0.5"}, &Limits::dc_c},
      {{"rate_a", "", "grade A needs at least this share to pass", "0.85"}, &Limits::rate_a},
      {{"rate_b", "", "likewise for B", "0.7"}, &Limits::rate_b},
      {{"rate_c", "", "likewise for C", "0.6"}, &Limits::rate_c},
      {{"peak_flow", "", "permissible share of the observed peak", "0.2"}, &Limits::peak_flow},
      {{"peak_time", "", "share of the time from basis to peak", "0.3"}, &Limits::peak_time},
      {{"peak_time_least_h", "h", "but at least this, or one step", "3"},
       &Limits::peak_time_least_hours},
      {{"depth", "", "share of the observed runoff depth", "0.2"}, &Limits::depth},
      {{"depth_least_mm", "mm", "but at least this", "3"}, &Limits::depth_least_mm},
      {{"depth_most_mm", "mm", "and at most this", "20"}, &Limits::depth_most_mm},
      {{"change", "", "share of the observed change in the lead time", "0.2"}, &Limits::change},
      {{"hydrograph_least", "", "but at least this share of the flow", "0.05"},
       &Limits::hydrograph_least}};
  return all;
}

/// Also writes the edition and its thresholds.
Limits read_limits(const Value& request, Result& result) {
  const Value given = request["thresholds"];
  Limits limits;
  Result used;
  bool is_usual = true;
  for (const auto& [field, member] : thresholds()) {
    const Value value = given[field.name];
    limits.*member = field.unit.empty() ? value.number_in(0, 1) : value.non_negative();
    is_usual = is_usual && limits.*member == Value(field.fallback, field).number();
    used.number(field.name, limits.*member);
  }
  if (limits.dc_a < limits.dc_b || limits.dc_b < limits.dc_c || limits.rate_a < limits.rate_b ||
      limits.rate_b < limits.rate_c || limits.depth_most_mm < limits.depth_least_mm) {
    given.refuse("they must fall from A to C, and depth_least_mm must not pass depth_most_mm");
  }
  std::string edition(usual_edition);
  if (request.has("edition")) edition = request["edition"].text();
  if (edition != usual_edition && !request.has("thresholds")) {
    request["edition"].refuse(fmt::format("only {} is built in", usual_edition),
                              "Give this edition's thresholds too.");
  }
  if (edition == usual_edition && !is_usual) edition += ", with changed thresholds";
  result.text("edition", edition);
  result.object("thresholds", used);
  return limits;
}

std::size_t read_lead(const Value& request, double step_hours, bool is_channel) {
  const Value lead = request["lead_h"];
  if (lead.is_null() && is_channel) request.refuse("a channel forecast needs lead_h");
  if (lead.is_null()) return 0;
  const double steps = lead.number_in(step_hours, 1e6 * step_hours) / step_hours;
  if (std::abs(steps - std::round(steps)) > 1e-3) lead.refuse("it must be a multiple of dt_h");
  return std::llround(steps);
}

Result write(const Verdict& verdict) {
  Result json;
  json.number("forecast", verdict.forecast).number("observed", verdict.observed);
  return json.number("permissible", verdict.permissible).flag("passes", verdict.passes());
}

/// Judges floods one by one, and then grades them together.
class Grader {
 public:
  Grader(const Value& request, const Limits& limits) : step_(request["dt_h"]), limits_(limits) {
    usual_.step_hours = step_.positive();
    usual_.is_channel = request["kind"].choice({"rainfall_runoff", "channel"}) == 1;
    usual_.lead = read_lead(request, usual_.step_hours, usual_.is_channel);
    if (request.has("area_km2")) usual_.area_km2 = request["area_km2"].positive();
  }

  Result judge(const Value& given) {
    Timeline timeline;
    const std::vector<double> sim = timeline.read(given["sim"]);
    const std::vector<double> obs = timeline.read(given["obs"]);
    timeline.check_step(usual_.step_hours, step_);
    hydrology::FloodForecast flood = usual_;
    flood.sim = sim;
    flood.obs = obs;
    flood.basis = timeline.index_of(given["basis"]);
    const hydrology::Scores scores = hydrology::score(sim, obs);
    if (!std::isfinite(scores.nse)) given["obs"].refuse("it does not vary, so it has no flood");
    if (flood.basis > scores.obs_peak) given["basis"].refuse("it is after the observed peak");
    if (flood.lead > (flood.is_channel ? scores.obs_peak : obs.size() - 1)) {
      given["obs"].refuse(fmt::format("it must start at least lead_h before its {}",
                                      flood.is_channel ? "peak" : "end"));
    }
    all_sim_.insert(all_sim_.end(), sim.begin(), sim.end());
    all_obs_.insert(all_obs_.end(), obs.begin(), obs.end());

    const hydrology::FloodVerdicts verdicts = hydrology::judge(flood, limits_, hydrograph_);
    Result json;
    if (given.has("name")) json.text("name", given["name"].text());
    json.number("dc", scores.nse);
    const auto note = [&](std::string_view name, const Verdict& verdict, Tally& tally) {
      json.object(name, write(verdict));
      tally.add(verdict);
    };
    note("peak_flow", verdicts.peak_flow, peak_flow_);
    note("peak_time", verdicts.peak_time, peak_time_);
    if (verdicts.runoff_depth) note("runoff_depth", *verdicts.runoff_depth, runoff_depth_);
    return json;
  }

  void grade(Result& result) const {
    const double dc = hydrology::score(all_sim_, all_obs_).nse;
    std::string_view lowest = grade_of_dc(dc, limits_);
    result.number("dc", dc).text("dc_grade", lowest);
    for (const auto& [name, tally] : {std::pair{"peak_flow", peak_flow_},
                                      {"peak_time", peak_time_},
                                      {"runoff_depth", runoff_depth_},
                                      {"hydrograph", hydrograph_}}) {
      if (tally.forecasts == 0) continue;
      const std::string_view grade = grade_of_rate(tally.rate(), limits_);
      Result json;
      json.number("forecasts", tally.forecasts).number("passed", tally.passed);
      result.object(name, json.number("rate", tally.rate()).text("grade", grade));
      lowest = std::max(lowest, grade);
    }
    result.text("grade", lowest);
  }

 private:
  Value step_;
  Limits limits_;
  hydrology::FloodForecast usual_;
  std::vector<double> all_sim_, all_obs_;
  Tally peak_flow_, peak_time_, runoff_depth_, hydrograph_;
};

Result run(const Value& request, RunControl& /*control*/) {
  Result result;
  Grader grader(request, read_limits(request, result));
  std::vector<Result> floods;
  for (const Value& flood : request["floods"].items()) floods.push_back(grader.judge(flood));
  if (floods.empty()) request["floods"].refuse("it is empty");
  grader.grade(result);
  return result.objects("floods", floods);
}

}  // namespace

Declaration forecast_grade_model() {
  Fields limits;
  for (const Threshold& threshold : thresholds()) limits.push_back(threshold.field);
  return {
      "forecast_grade",
      "Grades flood forecasts A, B, C or none, by GB/T 22482",
      {{"floods",
        "",
        "list of forecast floods",
        required,
        {{"sim", "m3/s", "forecast series"},
         {"obs", "m3/s", "observed series"},
         {"basis", "", "time or index of the latest data that the forecast used", "0"},
         {"name", "", "repeated in the result", optional}}},
       {"dt_h", "h", "time between values"},
       {"kind", "", "rainfall_runoff or channel", R"("rainfall_runoff")"},
       {"lead_h", "h", "lead time, to grade the hydrograph; a channel forecast needs it", optional},
       {"area_km2", "km2", "the basin's area, to grade runoff depth", optional},
       {"edition", "", "names your own thresholds; else GB/T 22482-2008", optional},
       {"thresholds", "", "those that differ from that edition's", optional, limits}},
      {{"edition", "", "whose thresholds were used"},
       {"thresholds", "", "all of them"},
       {"dc", "", "deterministic coefficient over all floods"},
       {"dc_grade", "", "its grade"},
       {"peak_flow", "", "forecasts, how many passed, their rate and its grade"},
       {"peak_time", "", "the same"},
       {"runoff_depth", "", "the same, with area_km2"},
       {"hydrograph", "", "the same for every value, with lead_h"},
       {"grade", "", "the lowest of those grades"},
       {"floods", "", "each one's dc, and its forecast, observed and permissible values"}},
      R"({"dt_h": 6, "area_km2": 900, "lead_h": 6, "floods": [
  {"sim": [40, 150, 520, 380, 170, 80], "obs": [40, 170, 560, 350, 160, 75]},
  {"sim": [30, 110, 240, 300, 140, 60], "obs": [30, 100, 330, 270, 130, 65]}]})",
      run};
}

}  // namespace hymet::builtin
