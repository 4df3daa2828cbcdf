#include "backends/hbase/load_commit.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "backends/hbase/hbase_catalog.hpp"
#include "backends/hbase/row_encoder.hpp"
#include "backends/hbase/row_key.hpp"
#include "backends/hbase/wide_rows.hpp"
#include "catalog/stations.hpp"
#include "core/parallel.hpp"
#include "observations/ledger/open_commit.hpp"
#include "observations/merge/staged_rows.hpp"
#include "observations/merge/versions.hpp"

namespace hymet::hbase {
namespace {

/// Rows of a load that are merged together: some times of some blocks.
using Unit = std::vector<std::pair<BlockNumber, TimeRange>>;

std::vector<Unit> plan_units(const StagedRows& rows, std::size_t unit_rows) {
  const std::size_t most = std::max<std::size_t>(unit_rows / StagedRows::sample_stride, 1);
  std::vector<Unit> units;
  std::size_t samples = most;
  for (const BlockNumber block : rows.blocks()) {
    Time first = Time::earliest();
    const auto add_up_to = [&](Time last) {
      units.back().emplace_back(block, TimeRange{std::exchange(first, last.next()), last});
    };
    std::optional<Time> previous;
    for (const Time time : rows.sample_times(block)) {
      if (samples >= most && time != previous) {
        if (previous) add_up_to(time.previous());
        units.emplace_back();
        samples = 0;
      }
      previous = time;
      ++samples;
    }
    add_up_to(Time::latest());
  }
  return units;
}

/// The stations as the load leaves them, for the copies that rows carry. Safe from any thread.
class KnownStations {
 public:
  KnownStations(const Journal& journal, const Load& load) : space_(journal, Space::stations) {
    if (load.edit_stations) load.edit_stations(space_);
  }

  const Station* find(const std::string& id) {
    const std::scoped_lock lock(mutex_);
    const auto [entry, is_new] = found_.try_emplace(id);
    if (const auto record = is_new ? find_record(space_, id) : std::nullopt)
      entry->second = record->station();
    return entry->second ? &*entry->second : nullptr;
  }

 private:
  std::mutex mutex_;  // guards the two below
  SpaceAccess space_;
  std::unordered_map<std::string, std::optional<Station>> found_;
};

/// Works out the new versions of rows, and stages them. Any thread may merge a unit.
class RowMerge {
 public:
  RowMerge(Turn& turn, const Dataset& before, const RebasedLoad& load, const Layout& layout,
           std::size_t stored_groups)
      : turn_(turn),
        before_(before),
        load_(load),
        layout_(layout),
        zone_(zone_of(*load.definition())),
        stations_(turn.journal(), load.load()),
        changed_(turn, changes_prefix(before), revision()),
        columns_(all_columns(*load.definition())) {
    // The tables of new groups are not made before the load is known to be good.
    std::erase_if(columns_, [&](ColumnId id) {
      return id >= element_column(0) && layout.group_of(id) >= stored_groups;
    });
  }

  Effect run(const StagedRows& rows, Progress& progress) {
    const std::vector<Unit> units = plan_units(rows, 2 * stored().page_rows());
    std::vector<Effect> effects(units.size());
    progress.begin("merging", units.size());
    parallel_for(units.size(), [&](std::size_t place) {
      Batch arriving;
      for (const auto& [block, times] : units[place]) arriving.append(rows.read(block, times));
      merge(merge_repeats(std::move(arriving), load_), effects[place]);
      progress.advance(1);
    });
    Effect total;
    for (const Effect& effect : effects) total += effect;
    return total;
  }

 private:
  Revision revision() const { return before_.stamp.revision + 1; }
  WideRows stored() const {
    return {turn_.journal().gateway(), layout_, columns_, before_.stamp.revision, Depth::current};
  }
  std::string key_of(const Batch& rows, std::size_t row) const {
    return row_key(load_.station_id(rows.stations[row]), rows, row, layout_.code);
  }

  void merge(Arrivals arrivals, Effect& effect) {
    RowKeys wanted;
    const Batch& rows = arrivals.rows;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const bool may_exist =
          before_.span.contains(rows.times[row]) && rows.stations[row] < before_.stations->size();
      if (may_exist) wanted.add(rows.stations[row], key_of(rows, row));
    }
    Versions versions;
    if (!wanted.keys.empty()) versions.current = stored().get(std::move(wanted));
    const Batch news = resolve(std::move(arrivals), versions.current, load_, effect);
    if (news.empty()) return;
    versions.absorb(news);
    versions.current.column(presence_column);
    stage(versions.current, news);
  }

  void stage(const Batch& current, const Batch& news) {
    RowEncoder encoder(layout_, current, news, revision());
    std::vector<PutWriter> tables;
    tables.reserve(layout_.groups.size());
    for (const Layout::Group& group : layout_.groups)
      tables.emplace_back(turn_, group.table, revision());
    std::vector<std::string> keys;
    StationCopy copy(zone_);
    const Station* station = nullptr;
    const std::vector<std::uint32_t> starts = key_starts(news);
    for (std::size_t key = 0, row = 0; key + 1 < starts.size(); ++key) {
      while (compare_keys(current, row, news, starts[key]) != 0) ++row;
      encoder.point_at(row, starts[key], starts[key + 1]);
      keys.push_back(key_of(current, row));
      const std::string& id = load_.station_id(current.stations[row]);
      if (key == 0 || news.stations[starts[key - 1]] != current.stations[row])
        station = stations_.find(id);
      const std::string_view json = copy.json(id, station, current.times[row]);
      for (std::uint32_t group = 0; group < tables.size(); ++group) {
        if (encoder.changes(group))
          tables[group].put(keys.back(), encoder.encode(group, json), keys.back());
      }
    }
    for (PutWriter& table : tables) table.finish();
    changed_.add(keys);
  }

  Turn& turn_;
  const Dataset& before_;
  const RebasedLoad& load_;
  const Layout& layout_;
  Zone zone_;
  KnownStations stations_;
  ChangedKeyWriter changed_;
  std::vector<ColumnId> columns_;  ///< Those that may have stored values.
};

std::vector<std::string> station_ids(const Dataset& before, const RebasedLoad& load) {
  std::vector<std::string> ids =
      before.stations ? before.stations->ids() : std::vector<std::string>();
  ids.insert(ids.end(), load.new_stations().begin(), load.new_stations().end());
  return ids;
}

}  // namespace

Outcome commit_load(Turn& turn, const Heads& heads, const HbaseConfig& config, Load& load,
                    Progress& progress) {
  const std::string& name = load.dataset_name();
  std::optional<Head> found = heads.parse(name, turn.claim(slot_of(name)));
  const Head head = found ? *found : Head{{name, turn.number_dataset()}};
  const Dataset& before = head.dataset;
  HbaseLedgerEdit ledger(turn, heads, before);
  OpenCommit commit(ledger, head, load);
  const RebasedLoad& rebased = commit.load();

  const auto stored = found ? heads.layout_of(before) : std::make_shared<const Layout>();
  std::optional<Layout> extended;
  if (rebased.definition() != before.definition) {
    extended = extend_layout(*stored, before, *rebased.definition(), config);
    ledger.put_layout(*extended);
  }
  const Layout& layout = extended ? *extended : *stored;

  const auto restaged = rebased.restage(load.rows());
  Outcome outcome = commit.finish(RowMerge(turn, before, rebased, layout, stored->groups.size())
                                      .run(restaged ? *restaged : load.rows(), progress));
  if (!ledger.stage()) return outcome;
  for (const Layout::Group& group : std::span(layout.groups).subspan(stored->groups.size())) {
    turn.journal().gateway().create_table(
        group.table, std::array{Family::data},
        region_starts(station_ids(before, rebased), config.regions));
  }
  turn.commit(progress);
  return outcome;
}

}  // namespace hymet::hbase
