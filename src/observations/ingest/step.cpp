#include "observations/ingest/step.hpp"

#include <algorithm>
#include <set>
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

/// Takes at least one run's worth of each station's newest times.
struct NewestTimes final : RunVisitor {
  Next visit(Run& run) override {
    std::vector<Time> times(run.size());
    run.read_times(0, times);
    for (const Time time : times) rows.emplace_back(run.station(), time);
    return (counts[run.station()] += times.size()) < Run::max_rows ? Next::more
                                                                   : Next::next_station;
  }

  Rows rows;
  std::unordered_map<StationNumber, std::size_t> counts;
};

/// A step is decided once, so it waits for enough times that a late file cannot mislead it.
Micros step_of_feed(const Rows& rows) {
  constexpr std::size_t enough_times = 6;
  std::set<Time> times;
  for (auto row = rows.begin(); row != rows.end() && times.size() < enough_times; ++row)
    times.insert(row->second);
  return times.size() < enough_times ? 0 : infer_step(rows);
}

}  // namespace

Micros infer_step(Rows rows) {
  if (std::ranges::all_of(rows, [&](auto& row) { return row.second == rows[0].second; })) return 0;
  Micros step = usual_gap(rows, 0.6);
  if (step == 0) {
    // A sample of shuffled rows has few neighbours of one station, but all fall on one grid.
    Rows pooled = rows;
    for (auto& row : pooled) row.first = 0;
    step = usual_gap(pooled, 0.9);
    // Many stations that report a little late fill a fine grid too, which none of them keeps to.
    const auto is_step = [step](const auto& a, const auto& b) {
      return a.first == b.first && b.second.micros() - a.second.micros() == step;
    };
    if (std::ranges::adjacent_find(rows, is_step) == rows.end()) step = 0;
  }
  // Dekads and months vary in length, so they are no step.
  return step <= micros_per_day || step == 7 * micros_per_day ? step : 0;
}

Micros infer_step(const Table& table, const Dataset& dataset, const Rows& added) {
  constexpr std::size_t most_stations = 8;
  std::vector<StationNumber> stations;
  for (const auto& [station, time] : added) {
    if (station < dataset.stations->size() && std::ranges::count(stations, station) == 0)
      stations.push_back(station);
    if (stations.size() == most_stations) break;
  }
  if (stations.empty()) return 0;
  const Selection selection{
      .revision = dataset.stamp.revision, .stations = stations, .newest_first = true};
  NewestTimes stored;
  for (ScanPosition position; table.scan(dataset, selection, position, stored);) {
  }
  if (step_of_feed(stored.rows) != 0) return 0;
  for (const auto& row : added) {
    if (std::ranges::count(stations, row.first) != 0) stored.rows.push_back(row);
  }
  return step_of_feed(stored.rows);
}

}  // namespace hymet
