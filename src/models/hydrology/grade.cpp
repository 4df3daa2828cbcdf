#include "models/hydrology/grade.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace hymet::hydrology {
namespace {

/// Keeps a value that is on a threshold, in decimals, from falling to either side in binary.
constexpr double slack = 1e-12;

}  // namespace

bool Verdict::passes() const {
  return std::abs(forecast - observed) <= permissible + slack * std::abs(observed);
}

void Tally::add(const Verdict& verdict) {
  ++forecasts;
  if (verdict.passes()) ++passed;
}

FloodVerdicts judge(const FloodForecast& flood, const GradeThresholds& limits, Tally& hydrograph) {
  const std::span sim = flood.sim;
  const std::span obs = flood.obs;
  const auto of_change = [&](std::size_t step) {
    return limits.change * std::abs(obs[step] - obs[step - flood.lead]);
  };
  for (std::size_t i = flood.lead; flood.lead > 0 && i < obs.size(); ++i) {
    hydrograph.add({sim[i], obs[i], std::max(of_change(i), limits.hydrograph_least * obs[i])});
  }

  const std::size_t sim_peak = std::ranges::max_element(sim) - sim.begin();
  const std::size_t peak = std::ranges::max_element(obs) - obs.begin();
  const auto hours = [&](double step) { return (step - flood.basis) * flood.step_hours; };
  FloodVerdicts verdicts{
      {sim[sim_peak], obs[peak], flood.is_channel ? of_change(peak) : limits.peak_flow * obs[peak]},
      {hours(sim_peak), hours(peak),
       std::max({limits.peak_time * hours(peak), limits.peak_time_least_hours, flood.step_hours})}};

  if (flood.area_km2) {
    const auto depth = [&](std::span<const double> flow) {
      return std::reduce(flow.begin(), flow.end()) * 3.6 * flood.step_hours / *flood.area_km2;
    };
    verdicts.runoff_depth = {
        depth(sim), depth(obs),
        std::clamp(limits.depth * depth(obs), limits.depth_least_mm, limits.depth_most_mm)};
  }
  return verdicts;
}

std::string_view grade_of_dc(double dc, const GradeThresholds& limits) {
  if (dc > limits.dc_a + slack) return "A";
  if (dc >= limits.dc_b - slack) return "B";
  return dc >= limits.dc_c - slack ? "C" : "none";
}

std::string_view grade_of_rate(double rate, const GradeThresholds& limits) {
  if (rate >= limits.rate_a) return "A";
  if (rate >= limits.rate_b) return "B";
  return rate >= limits.rate_c ? "C" : "none";
}

}  // namespace hymet::hydrology
