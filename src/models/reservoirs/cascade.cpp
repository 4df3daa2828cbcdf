#include "models/reservoirs/cascade.hpp"

#include <algorithm>

namespace hymet::reservoirs {

double Powerhouse::tailwater_at(double outflow, double pool_below) const {
  const double free = tailwater(outflow);
  return free + (backwater * std::max(0.0, pool_below - free));
}

double Powerhouse::turbine_flow(double outflow, double head) const {
  if (head <= 0) return 0;
  const double most = output_limit ? std::clamp((*output_limit)(head), 0.0, installed) : installed;
  return std::min({outflow, max_turbine_flow, most / (coefficient * head)});
}

std::vector<Arrival> arrivals_from(const Plant& plant, const Periods& periods) {
  Series edges{0};
  for (std::size_t t = 0; t < periods.size(); ++t) edges.push_back(edges[t] + periods.seconds(t));
  std::vector<Arrival> arrivals(periods.size());
  std::size_t first = 0;
  for (std::size_t t = 0; t < periods.size(); ++t) {
    const double from = edges[t] - plant.travel_seconds;
    const double to = edges[t + 1] - plant.travel_seconds;
    arrivals[t].from_before_start =
        plant.initial_outflow * std::clamp(-from / periods.seconds(t), 0.0, 1.0);
    while (edges[first + 1] <= from) ++first;
    for (std::size_t left = first; edges[left] < to; ++left) {
      const double overlap = std::min(to, edges[left + 1]) - std::max(from, edges[left]);
      arrivals[t].shares.push_back({left, overlap / periods.seconds(t)});
    }
  }
  return arrivals;
}

std::size_t first_under_way(const Plant& plant, const Periods& periods) {
  std::size_t first = periods.size();
  if (plant.releases_into) return first;
  for (double left = plant.travel_seconds; left > 0 && first > 0;) left -= periods.seconds(--first);
  return first;
}

}  // namespace hymet::reservoirs
