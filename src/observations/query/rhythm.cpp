#include "observations/query/rhythm.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"

namespace hymet {

std::vector<std::vector<Time>> sample_times(const RowPlan& plan) {
  struct Sampler final : RunVisitor {
    std::vector<std::vector<Time>> times;

    Next visit(Run& run) override {
      std::vector<Time>& own = times[run.station()];
      own.resize(own.size() + run.size());
      run.read_times(0, std::span(own).last(run.size()));
      return own.size() < Run::max_rows ? Next::more : Next::next_station;
    }
  };
  static constexpr std::array<StationNumber, 8> first_stations{0, 1, 2, 3, 4, 5, 6, 7};
  Sampler sampler;
  sampler.times.resize(std::min(first_stations.size(), plan.dataset.stations->size()));
  const Selection selection{plan.revision, std::span(first_stations).first(sampler.times.size())};
  ScanPosition position;
  while (plan.table.scan(plan.dataset, selection, position, sampler)) {
  }
  return std::move(sampler.times);
}

Micros usual_step(const RowPlan& plan) {
  if (plan.definition().step != 0) return plan.definition().step;
  std::vector<Micros> intervals;
  for (const std::vector<Time>& times : sample_times(plan)) {
    for (std::size_t i = 1; i < times.size(); ++i) {
      const Micros interval = times[i].micros() - times[i - 1].micros();
      if (interval > 0) intervals.push_back(interval);
    }
  }
  return commonest(std::move(intervals));
}

Micros commonest(std::vector<Micros> values) {
  std::ranges::sort(values);
  Micros best = 0;
  std::ptrdiff_t most = 0;
  for (auto run = values.begin(); run != values.end();) {
    const auto end = std::upper_bound(run, values.end(), *run);
    if (end - run > most) {
      best = *run;
      most = end - run;
    }
    run = end;
  }
  return best;
}

void throw_no_step(const Dataset& dataset, std::string_view what) {
  throw Error(
      Fault::usage,
      fmt::format("{} needs the expected time between rows, and {} has none", what, dataset.name),
      fmt::format("Set it, as in 'hymet dataset set {} --step 1h'.", dataset.name));
}

}  // namespace hymet
