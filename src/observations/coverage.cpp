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
  FirstRuns runs;
  for (const bool newest_first : {false, true}) {
    runs.seen.stations = 0;
    const Selection selection{.revision = dataset.stamp.revision,
                              .stations = dataset.stations->in_id_order(),
                              .newest_first = newest_first};
    for (ScanPosition position; table.scan(dataset, selection, position, runs);) {
    }
  }
  return runs.seen;
}

}  // namespace hymet
