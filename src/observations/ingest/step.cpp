#include "observations/ingest/step.hpp"

#include <algorithm>
#include <unordered_map>

namespace hymet {
namespace {

using Rows = std::vector<std::pair<StationNumber, Time>>;

/// The gap between neighbours that at least two of them, and `share` of all, have.
Micros usual_gap(Rows& rows, double share) {
  std::ranges::sort(rows);
  std::unordered_map<Micros, std::size_t> counts;
  std::size_t total = 0;
  for (std::size_t i = 1; i < rows.size(); ++i) {
    const Micros gap = rows[i].second.micros() - rows[i - 1].second.micros();
    if (rows[i].first != rows[i - 1].first || gap == 0) continue;
    ++counts[gap];
    ++total;
  }
  for (const auto& [gap, count] : counts) {
    if (count >= 2 && static_cast<double>(count) >= share * static_cast<double>(total)) return gap;
  }
  return 0;
}

}  // namespace

Micros infer_step(Rows rows) {
  Micros step = usual_gap(rows, 0.6);
  if (step == 0) {
    // A sample of shuffled rows has few neighbours of one station, but all fall on one grid.
    for (auto& row : rows) row.first = 0;
    step = usual_gap(rows, 0.9);
  }
  // Dekads and months vary in length, so they are no step.
  return step <= micros_per_day || step == 7 * micros_per_day ? step : 0;
}

}  // namespace hymet
