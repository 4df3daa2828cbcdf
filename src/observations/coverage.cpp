#include "observations/coverage.hpp"

namespace hymet {
namespace {

struct FirstRuns final : RunVisitor {
  Next visit(Run& run) override {
    ++seen.stations;
    seen.times.include(run.span());
    return Next::next_station;
  }

  Coverage seen;
};

}  // namespace

Coverage coverage_of(const Table& table, const Dataset& dataset) {
  const auto first_runs = [&](TimeRange times, bool newest_first) {
    FirstRuns runs;
    const Selection selection{
        dataset.stamp.revision, dataset.stations->in_id_order(), times, {}, newest_first};
    for (ScanPosition position; table.scan(dataset, selection, position, runs);) {
    }
    return runs.seen;
  };
  Coverage coverage = first_runs({}, true);
  // Unless its rows were withdrawn, the first time ever is still the first, and is quick to read.
  const Coverage start = first_runs({dataset.span.first, dataset.span.first}, false);
  coverage.times.include(start.times.contains(dataset.span.first) ? start.times
                                                                  : first_runs({}, false).times);
  return coverage;
}

}  // namespace hymet
