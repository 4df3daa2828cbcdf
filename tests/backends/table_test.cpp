// What every back end promises through the Table seam.

#include <fmt/core.h>

#include <atomic>
#include <map>

#include "observations/history/undo.hpp"
#include "support/back_ends.hpp"

namespace hymet {
namespace {

using testing::fails_as;

/// Each row's one element, by station and hour.
using Grid = std::map<std::pair<std::string, std::int64_t>, std::int64_t>;

Time at_hour(std::int64_t hour) { return Time::instant(hour * micros_per_hour); }

Grid grid(int stations, int first_hour, int hours, std::int64_t value) {
  Grid rows;
  for (int station = 0; station < stations; ++station) {
    for (int hour = first_hour; hour < first_hour + hours; ++hour) {
      rows[{fmt::format("s{}", station), hour}] = value + hour;
    }
  }
  return rows;
}

Grid overlaid(Grid newer, Grid older) {
  newer.merge(older);
  return newer;
}

/// Pauses after every run, and fails if a row comes twice.
struct Collector final : RunVisitor {
  explicit Collector(const Dataset& of) : dataset(of) {}

  Next visit(Run& run) override {
    std::vector<Time> times(run.size());
    std::vector<Cell> cells(run.size());
    run.read_times(0, times);
    run.read(0, 0, cells);
    for (std::size_t row = 0; row < run.size(); ++row) {
      const std::pair key(dataset.stations->id(run.station()),
                          times[row].micros() / micros_per_hour);
      EXPECT_TRUE(rows.emplace(key, cells[row].payload()).second);
    }
    return Next::pause;
  }

  const Dataset& dataset;
  Grid rows;
};

/// Calls a function when a large load starts to store, which is before it is published.
struct WhileStoring final : Progress {
  explicit WhileStoring(std::function<void()> once) : action(std::move(once)) {}
  void begin(std::string_view /*stage*/, std::uint64_t /*total*/) override {
    if (action) std::exchange(action, nullptr)();
  }
  std::function<void()> action;
};

class Tables : public testing::Seam {
 protected:
  Dataset head() { return store->table->find("obs").value(); }

  std::unique_ptr<Load> prepare(const Grid& rows, Rank rank = Rank::unmarked,
                                const std::string& element = "x") {
    auto load = std::make_unique<Load>("obs", store->table->find("obs"), store->scratch);
    Definition& definition = load->definition;
    if (!definition.find_element(element)) definition.elements.push_back({element});
    Batch batch;
    batch.columns.push_back({element_column(definition.require_element(element))});
    for (const auto& [key, value] : rows) {
      batch.stations.push_back(load->station(key.first));
      batch.times.push_back(at_hour(key.second));
      batch.origins.emplace_back(0, rank);
      batch.lines.push_back(batch.size());
      batch.columns[0].cells.push_back(Cell::number(value, 0));
    }
    load->add(batch);
    return load;
  }

  Commit commit(Load& load, Progress& progress = Progress::silent()) {
    return store->table->commit(load, progress).commit;
  }
  Commit write(const Grid& rows, Rank rank = Rank::unmarked) {
    return commit(*prepare(rows, rank));
  }

  Grid read(
      const Dataset& dataset, bool newest_first = false,
      const std::function<void()>& in_pause = [] {}, const std::string& element = "x") {
    const Selection selection{dataset.stamp.revision,
                              dataset.stations->in_id_order(),
                              {},
                              {element_column(dataset.definition->require_element(element))},
                              newest_first};
    Collector collector(dataset);
    for (ScanPosition at; store->table->scan(dataset, selection, at, collector);) in_pause();
    return collector.rows;
  }
};

INSTANTIATE_TEST_SUITE_P(Each, Tables, testing::back_ends(), ::testing::PrintToStringParamName());

TEST_P(Tables, EveryRevisionCanBeReadAfterARestart) {
  std::vector<std::pair<Dataset, Grid>> states;
  Grid expected;
  for (const Grid& rows :
       {grid(2, -5, 10, 1), grid(66, 0, 300, 2), grid(3, 100, 1, 3), grid(1, 200, 600, 4)}) {
    write(rows);
    expected = overlaid(rows, expected);
    states.emplace_back(head(), expected);
  }
  store.restart();
  EXPECT_EQ(head().rows, expected.size());
  for (const auto& [dataset, rows] : states) {
    EXPECT_TRUE(read(dataset) == rows) << dataset.stamp.revision;
    EXPECT_TRUE(read(dataset, true) == rows) << dataset.stamp.revision;
  }
}

TEST_P(Tables, APausedScanKeepsItsRevisionWhileWritesGoOn) {
  for (const bool newest_first : {false, true}) {
    const int start = newest_first ? 5000 : 0;
    write(grid(2, start, 700, 0));
    write(grid(2, start + 700, 200, 0));
    const Dataset pinned = head();
    const Grid expected = read(pinned);
    int pauses = 0;
    const auto meddle = [&] {
      ++pauses;
      write(grid(2, start - 100 * pauses, 150 * pauses % 1100 + 1, pauses));
    };
    EXPECT_TRUE(read(pinned, newest_first, meddle) == expected);
    EXPECT_GT(pauses, 1);
  }
}

TEST_P(Tables, TidyingEndsAndChangesNoAnswer) {
  const Grid original = grid(66, 0, 600, 0);
  write(original);
  const Dataset before = head();
  const Grid corrections = overlaid(grid(3, 5, 2, 7), grid(66, 300, 1, 8));
  write(corrections);
  const Dataset after = head();
  int steps = 0;
  const auto tidy = [&] { steps += store->table->tidy() ? 1 : 0; };
  EXPECT_TRUE(read(after, false, tidy) == overlaid(corrections, original));
  EXPECT_EQ(steps > 0, is_embedded());
  EXPECT_FALSE(store->table->tidy());
  EXPECT_EQ(head().stamp.id, after.stamp.id);
  EXPECT_TRUE(read(before) == original);
}

TEST_P(Tables, ALullFoldsABatchButNotAFewNewRows) {
  write(grid(64, 0, 600, 0));
  write(grid(63, 600, 1, 0));
  EXPECT_FALSE(store->table->tidy());
  write(grid(64, 600, 2, 0));
  const Grid unfolded = read(head());
  EXPECT_EQ(store->table->tidy(), is_embedded());
  EXPECT_FALSE(store->table->tidy());
  EXPECT_TRUE(read(head()) == unfolded);
}

TEST_P(Tables, ALoadThatChangesNothingMakesNoRevision) {
  const Stamp first = write(grid(2, 0, 5, 0)).stamp;
  const Commit again = write(grid(2, 0, 5, 0));
  EXPECT_EQ(again.tally.unchanged, 10);
  EXPECT_EQ(head().stamp.id, first.id);
}

TEST_P(Tables, CommitTimesRiseWhateverTheClockDoes) {
  const Stamp first = write(grid(1, 0, 1, 1)).stamp;
  store.clock.time -= micros_per_day;
  const Stamp second = write(grid(1, 0, 1, 2)).stamp;
  EXPECT_GT(second.time, first.time);
  EXPECT_NE(second.id, first.id);
  EXPECT_EQ(store->table->log(head(), 1, 2).at(0).stamp.id, second.id);
}

TEST_P(Tables, AFailedLoadLeavesNothing) {
  for (const int hours : {2, 400}) {
    write(grid(1, 0, 1, hours));
    const Dataset before = head();
    const auto load = prepare(grid(70, 0, hours, 7));
    Batch clash{{load->station("s69")}, {at_hour(1)}, {Origin()}, {1}};
    clash.columns.push_back({element_column(0), {Cell::number(-1, 0)}});
    load->add(clash);
    EXPECT_THAT([&] { commit(*load); }, fails_as(Fault::conflict));
    EXPECT_EQ(head().stamp.id, before.stamp.id);
    EXPECT_EQ(read(head()).size(), 1);
  }
}

TEST_P(Tables, LoadsPreparedTogetherKeepTheirOwnStationsAndElements) {
  write({{{"old", 0}, 1}});
  const Grid many = grid(40, 0, 500, 0);
  const auto large = prepare(many, Rank::unmarked, "y");
  const auto small = prepare({{{"other", 0}, 5}}, Rank::unmarked, "z");
  commit(*prepare({{{"first", 0}, 9}}, Rank::unmarked, "w"));
  commit(*small);
  commit(*large);
  const Grid zeros{{{"old", 0}, 0}, {{"other", 0}, 0}, {{"first", 0}, 0}};
  EXPECT_TRUE(read(head(), false, [] {}, "y") == overlaid(many, zeros));
  EXPECT_EQ((read(head(), false, [] {}, "z")[{"other", 0}]), 5);
}

TEST_P(Tables, SmallWritesDuringALargeLoadAreKept) {
  const Grid backfill = grid(40, 0, 500, 0);
  const Grid corrected{{{"s3", 7}, -1}};
  const Grid live{{{"s3", 8}, -2}, {{"s3", 9000}, -3}, {{"newcomer", 1}, -4}};
  // The embedded store lets them pass the load. In a cluster they wait for it.
  std::jthread writer;
  WhileStoring meddler([&] {
    writer = std::jthread([&] {
      write(corrected, Rank::manual);
      write(live);
    });
    if (is_embedded()) writer.join();
  });
  EXPECT_EQ(commit(*prepare(backfill), meddler).tally.outranked, is_embedded() ? 1 : 0);
  writer = {};
  const Grid unmarked = is_embedded() ? overlaid(backfill, live) : overlaid(live, backfill);
  EXPECT_TRUE(read(head()) == overlaid(corrected, unmarked));
}

TEST_P(Tables, ConcurrentWritersLoseNothing) {
  std::atomic<int> next = 0;
  testing::on_threads(6, [&] {
    const int writer = next++;
    for (int turn = 0; turn < 20; ++turn) {
      write(grid(writer + 1, (writer * 20 + turn) * 200, turn % 7 == 0 ? 200 : 10, 0));
    }
  });
  const Grid rows = read(head());
  EXPECT_EQ(rows.size(), 21 * (3 * 200 + 17 * 10));
  EXPECT_EQ(head().rows, rows.size());
  EXPECT_TRUE(std::ranges::all_of(rows, [](auto& row) { return row.second == row.first.second; }));
}

TEST_P(Tables, AnUndoIsRefusedOnlyIfAWriteReachesItsTimesFirst) {
  write(grid(1, 0, 3, 0));
  Load overtaken("obs", head(), store->scratch);
  stage_undo(overtaken, *store->table, 1, Repeats::refuse);
  write(grid(1, 2, 1, 50));
  EXPECT_THAT([&] { commit(overtaken); }, fails_as(Fault::conflict));

  Load undo("obs", head(), store->scratch);
  stage_undo(undo, *store->table, 1, Repeats::refuse);
  write(grid(1, 3, 1, 50));
  commit(undo);
  EXPECT_EQ(read(head()), grid(1, 2, 2, 50));
}

TEST_P(Tables, ADroppedDatasetIsNotMistakenForItsSuccessor) {
  write(grid(2, 0, 400, 0));
  const Dataset dropped = head();
  const auto late = prepare(grid(1, 0, 1, 5));
  store->table->drop(dropped);
  write(grid(1, 0, 1, 9));
  EXPECT_THAT([&] { read(dropped); }, fails_as(Fault::not_found));
  EXPECT_THAT([&] { commit(*late); }, fails_as(Fault::conflict));
  EXPECT_EQ(read(head()), grid(1, 0, 1, 9));
}

}  // namespace
}  // namespace hymet
