#include <cmath>

#include "service/models/builtin/hydrology.hpp"

namespace hymet::builtin {
namespace {

Result run(const Value& request, RunControl& /*control*/) {
  Timeline timeline;
  const std::vector<double> sim = timeline.read(request["sim"], NAN);
  const std::vector<double> obs = timeline.read(request["obs"], NAN);
  return write_scores(sim, obs, request["obs"]);
}

}  // namespace

Fields score_fields() {
  return {{"n", "", "pairs that have both values"},
          {"nse", "", "Nash-Sutcliffe efficiency, or deterministic coefficient"},
          {"kge_2009", "", "Kling-Gupta efficiency, from r, alpha and beta"},
          {"kge_2012", "", "the same from r, gamma and beta"},
          {"rmse", any_unit, "root of the mean squared error"},
          {"ssq", "", "sum of squared errors"},
          {"r", "", "Pearson's correlation"},
          {"alpha", "", "ratio of standard deviations, simulated over observed"},
          {"beta", "", "ratio of means"},
          {"gamma", "", "alpha over beta"},
          {"volume_error", "", "excess of the simulated sum, as a share of the observed"},
          {"peak_error", "", "excess of the simulated peak, as a share of the observed"},
          {"peak_time_error", "steps", "how much later the simulated peak comes"}};
}

Result write_scores(std::span<const double> sim, std::span<const double> obs, const Value& source) {
  const hydrology::Scores scores = hydrology::score(sim, obs);
  if (scores.pairs == 0) source.refuse("no time has both a simulated and an observed value");
  Result json;
  json.number("n", scores.pairs).number("nse", scores.nse);
  json.number("kge_2009", scores.kge_2009).number("kge_2012", scores.kge_2012);
  json.number("rmse", scores.rmse).number("ssq", scores.squared_error).number("r", scores.r);
  json.number("alpha", scores.alpha).number("beta", scores.beta).number("gamma", scores.gamma);
  const double peak = obs[scores.obs_peak];
  json.number("volume_error", scores.beta - 1)
      .number("peak_error", (sim[scores.sim_peak] - peak) / peak);
  return json.number("peak_time_error", static_cast<double>(scores.sim_peak) - scores.obs_peak);
}

Declaration scores_model() {
  return {"scores",
          "Scores a simulated series against an observed one; an undefined score is null",
          {{"sim", any_unit, "simulated series; a null leaves its pair out"},
           {"obs", any_unit, "observed series; likewise"}},
          score_fields(),
          R"({"sim": [12, 30, 85, 60, 33, 18], "obs": [10, 34, 80, null, 30, 20]})",
          run};
}

}  // namespace hymet::builtin
