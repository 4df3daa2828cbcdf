#include "models/hydrology/scores.hpp"

#include <cmath>

namespace hymet::hydrology {

Scores score(std::span<const double> sim, std::span<const double> obs) {
  const auto is_pair = [&](std::size_t i) { return !std::isunordered(sim[i], obs[i]); };
  std::size_t first = 0;
  while (first < sim.size() && !is_pair(first)) ++first;
  if (first == sim.size()) return {};

  // Sums are taken from the first pair, so that a constant series has a spread of exactly 0.
  Scores scores{.sim_peak = first, .obs_peak = first};
  double sim_sum = 0;
  double obs_sum = 0;
  for (std::size_t i = first; i < sim.size(); ++i) {
    if (!is_pair(i)) continue;
    ++scores.pairs;
    sim_sum += sim[i] - sim[first];
    obs_sum += obs[i] - obs[first];
    if (sim[i] > sim[scores.sim_peak]) scores.sim_peak = i;
    if (obs[i] > obs[scores.obs_peak]) scores.obs_peak = i;
  }
  const double sim_mean = sim[first] + sim_sum / scores.pairs;
  const double obs_mean = obs[first] + obs_sum / scores.pairs;

  double sim_spread = 0;
  double obs_spread = 0;
  double shared_spread = 0;
  for (std::size_t i = first; i < sim.size(); ++i) {
    if (!is_pair(i)) continue;
    sim_spread += (sim[i] - sim_mean) * (sim[i] - sim_mean);
    obs_spread += (obs[i] - obs_mean) * (obs[i] - obs_mean);
    shared_spread += (sim[i] - sim_mean) * (obs[i] - obs_mean);
    scores.squared_error += (sim[i] - obs[i]) * (sim[i] - obs[i]);
  }
  scores.nse = 1 - scores.squared_error / obs_spread;
  scores.rmse = std::sqrt(scores.squared_error / scores.pairs);
  scores.r = shared_spread / std::sqrt(sim_spread * obs_spread);
  scores.alpha = std::sqrt(sim_spread / obs_spread);
  scores.beta = sim_mean / obs_mean;
  scores.gamma = scores.alpha / scores.beta;
  const auto kge = [&](double spread_ratio) {
    const auto squared_miss = [](double ratio) { return (ratio - 1) * (ratio - 1); };
    return 1 - std::sqrt(squared_miss(scores.r) + squared_miss(spread_ratio) +
                         squared_miss(scores.beta));
  };
  scores.kge_2009 = kge(scores.alpha);
  scores.kge_2012 = kge(scores.gamma);
  return scores;
}

}  // namespace hymet::hydrology
