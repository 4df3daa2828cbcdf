// Behind a shut gate nobody reads a dataset that is being restored, and its number is new, so its
// rows need no staging: each version is put straight into its table, at its own revision.

#include <algorithm>
#include <array>
#include <deque>
#include <utility>

#include "archive/entries.hpp"
#include "backends/hbase/hbase_catalog.hpp"
#include "backends/hbase/hbase_table.hpp"
#include "backends/hbase/row_encoder.hpp"
#include "backends/hbase/row_key.hpp"
#include "catalog/space_copy.hpp"
#include "catalog/stations.hpp"
#include "observations/dataset_copy.hpp"
#include "observations/merge/versions.hpp"

namespace hymet::hbase {
namespace {

/// How many keys go in one list for the index.
constexpr std::size_t list_keys = 4096;

/// Puts on their way to one table.
class DirectPuts {
 public:
  DirectPuts(const Gateway& gateway, std::string_view table) : gateway_(gateway), table_(table) {}

  void add(std::string_view key, std::string_view value, Revision timestamp) {
    constexpr std::size_t most_bytes = 4U << 20;
    gateway_.check_size(value, key);
    const std::string_view kept = kept_.emplace_back(std::string(key).append(value));
    puts_.push_back({kept.substr(0, key.size()), kept.substr(key.size()), timestamp});
    bytes_ += kept.size();
    if (bytes_ >= most_bytes) flush();
  }

  void flush() {
    gateway_.put(table_, Family::data, 0, puts_);
    puts_.clear();
    kept_.clear();
    bytes_ = 0;
  }

 private:
  const Gateway& gateway_;
  std::string_view table_;
  std::deque<std::string> kept_;
  std::vector<Put> puts_;
  std::size_t bytes_ = 0;
};

/// What some commits brought to some rows: at most one commit for each key.
struct Round {
  std::vector<std::uint32_t> rows;  ///< Those that have such versions.
  std::vector<Revision> revisions;  ///< For each of `rows`.
  std::vector<std::uint32_t> keys;  ///< The place of each key among all the keys.
};

/// Round `n` has the `n`th commit that changed each key.
std::vector<Round> split_into_rounds(const Batch& versions) {
  std::vector<Round> rounds;
  std::vector<std::pair<Revision, std::uint32_t>> found;
  const std::vector<std::uint32_t> starts = key_starts(versions);
  for (std::uint32_t key = 0; key + 1 < starts.size(); ++key) {
    found.clear();
    for (std::uint32_t row = starts[key]; row < starts[key + 1]; ++row) {
      for (const Column& column : versions.columns) {
        if (is_key(column.id) || column.cells[row].is_absent()) continue;
        const std::pair version(versions.origin(column, row).revision(), row);
        if (found.empty() || found.back() != version) found.push_back(version);
      }
    }
    std::ranges::sort(found);
    found.erase(std::ranges::unique(found).begin(), found.end());
    std::size_t commits = 0;
    for (std::size_t place = 0; place < found.size(); ++place) {
      if (place == 0 || found[place].first != found[place - 1].first) {
        if (commits == rounds.size()) rounds.emplace_back();
        rounds[commits++].keys.push_back(key);
      }
      rounds[commits - 1].revisions.push_back(found[place].first);
      rounds[commits - 1].rows.push_back(found[place].second);
    }
  }
  return rounds;
}

Batch news_of(const Round& round, const Batch& versions) {
  Batch news = versions.take(round.rows);
  for (Column& column : news.columns) {
    if (is_key(column.id)) continue;
    for (std::size_t row = 0; row < news.size(); ++row) {
      if (news.origin(column, row).revision() != round.revisions[row]) column.cells[row] = Cell();
    }
  }
  return news;
}

/// Writes the wide rows that the commits of a history would have. Safe from any thread.
class RowReplay {
 public:
  RowReplay(const Gateway& gateway, const Dataset& dataset, const Layout& layout,
            const StationDirectory& stations)
      : gateway_(gateway),
        dataset_(dataset),
        layout_(layout),
        stations_(stations),
        zone_(zone_of(*dataset.definition)) {}

  void write(const Batch& versions) {
    Output out;
    for (const Layout::Group& group : layout_.groups)
      out.tables.emplace_back(gateway_, group.table);
    Batch current;
    std::span<const std::uint32_t> current_keys;
    for (const Round& round : split_into_rounds(versions)) {
      std::vector<std::uint32_t> staying;
      for (std::uint32_t row = 0; row < current_keys.size(); ++row) {
        if (std::ranges::binary_search(round.keys, current_keys[row])) staying.push_back(row);
      }
      const Batch news = news_of(round, versions);
      Versions merged{current.take(staying)};
      merged.absorb(news);
      current = std::move(merged.current);
      current.column(presence_column);
      current_keys = round.keys;
      put_round(round, current, news, out);
    }
    for (DirectPuts& table : out.tables) table.flush();
    put_lists(out);
  }

 private:
  struct Output {
    std::deque<DirectPuts> tables;
    std::map<Revision, std::vector<std::string>> changed;
  };

  void put_round(const Round& round, const Batch& current, const Batch& news, Output& out) const {
    RowEncoder encoder(layout_, current, news, 0);
    StationCopy copy(zone_);
    const std::vector<std::uint32_t> starts = key_starts(news);
    for (std::size_t row = 0; row < current.size(); ++row) {
      const Revision revision = round.revisions[starts[row]];
      const std::string& id = dataset_.stations->id(current.stations[row]);
      const std::string& key =
          out.changed[revision].emplace_back(row_key(id, current, row, layout_.code));
      const std::string_view station = copy.json(id, stations_.find(id), current.times[row]);
      encoder.set_revision(revision);
      encoder.point_at(row, starts[row], starts[row + 1]);
      for (std::uint32_t group = 0; group < out.tables.size(); ++group) {
        if (encoder.changes(group))
          out.tables[group].add(key, encoder.encode(group, station), revision);
      }
    }
  }

  void put_lists(const Output& out) {
    DirectPuts lists(gateway_, store_table);
    const std::string prefix = changes_prefix(dataset_);
    for (const auto& [revision, keys] : out.changed) {
      for (std::span<const std::string> left = keys; !left.empty();) {
        const auto some = left.first(std::min(left.size(), list_keys));
        lists.add(changed_keys_row(prefix, revision, lists_++), changed_keys_list(some), revision);
        left = left.subspan(some.size());
      }
    }
    lists.flush();
  }

  const Gateway& gateway_;
  const Dataset& dataset_;
  const Layout& layout_;
  const StationDirectory& stations_;
  Zone zone_;
  std::atomic<std::uint32_t> lists_ = 0;
};

/// Stages a space's keys. The lists for the index are dealt out over its revisions, since an index
/// takes up whole revisions, and digests the last that it has.
void stage_space(Turn& turn, Space space, const SpaceCopy& copy) {
  const Revision newest = copy.stamp().revision;
  const std::string prefix = keys_prefix(space);
  PutWriter keys(turn, store_table, 1);
  std::vector<std::string> entries;
  std::uint32_t lists = 0;
  const auto stage_list = [&](Revision revision) {
    PutWriter list(turn, store_table, revision);
    list.put(changed_keys_row(changes_prefix(space), revision, lists++),
             changed_keys_list(std::exchange(entries, {})), "a list of keys");
    list.finish();
  };
  copy.read([&](std::string_view key, std::string_view value) {
    keys.put(prefix + std::string(key), live_value(value), "a record of the backup");
    if (space != Space::files || !key.starts_with(by_name)) return;
    if (entries.size() == list_keys) stage_list(std::min<Revision>(lists + 1, newest));
    entries.emplace_back(key);
  });
  keys.finish();
  if (!entries.empty()) stage_list(newest);
}

}  // namespace

void HbaseTable::restore(DatasetCopy& copy) {
  const Dataset& dataset = copy.dataset();
  const std::string slot = slot_of(dataset.name);
  // Every record of the ledger gets the dataset's last revision for its timestamp.
  const auto commit = [&](Turn& turn, const std::function<void(HbaseLedgerEdit&)>& job) {
    Dataset before = dataset;
    --before.stamp.revision;
    HbaseLedgerEdit ledger(turn, heads_, before);
    job(ledger);
    ledger.put_head(copy.head());
    ledger.stage();
    turn.commit();
  };

  Layout layout;
  Turn::take(*journal_, [&](Turn& turn) {
    if (!turn.claim(slot).empty()) throw_name_taken(dataset.name);
    copy.set_id(turn.number_dataset());
    layout = extend_layout({}, {dataset.name, dataset.id}, *dataset.definition, config_);
    commit(turn, [&](HbaseLedgerEdit& ledger) {
      ledger.put_layout(layout);
      copy.write_names(ledger);
    });
  });
  const Gateway& gateway = journal_->gateway();
  const auto starts = region_starts(dataset.stations->ids(), config_.regions);
  for (const Layout::Group& group : layout.groups)
    gateway.create_table(group.table, std::array{Family::data}, starts);

  const HbaseCatalog catalog(journal_);
  const auto stations = Stations(catalog).directory();
  RowReplay replay(gateway, dataset, layout, *stations);
  copy.read_rows([&](const Batch& versions) { replay.write(versions); });

  copy.write_log([&](const std::function<void(LedgerEdit&)>& job) {
    Turn::take(*journal_, [&](Turn& turn) {
      turn.claim(slot);
      commit(turn, job);
    });
  });
}

void HbaseCatalog::restore(Space space, SpaceCopy& copy) {
  Turn::take(*journal_, [&](Turn& turn) {
    const Stamp found = parse_stamp(turn.claim(slot_of(space)));
    if (found.revision == 0) {
      stage_space(turn, space, copy);
    } else if (found.revision != copy.stamp().revision || found.time != copy.stamp().time) {
      throw Error(Fault::conflict, "this store holds part of another backup",
                  "Finish restoring that one, or give another `name` under [cluster].");
    }
    std::string published;
    put_stamp(published, copy.stamp());
    turn.publish(slot_of(space), std::move(published));
    turn.commit();
  });
}

void HbaseCatalog::admit() { journal_->admit_restorer(); }

bool HbaseCatalog::is_shut() const { return !journal_->published(Journal::gate_slot).empty(); }

void HbaseCatalog::shut(Micros latest) {
  const std::string slot = Journal::gate_slot;
  journal_->update({&slot, 1}, [&](JournalRow& row) {
    row.set_slot(slot, {"shut"});
    row.clock = std::max(row.clock, latest);
  });
}

void HbaseCatalog::open() {
  const std::string slot = Journal::gate_slot;
  journal_->update({&slot, 1}, [&](JournalRow& row) { row.set_slot(slot, {}); });
}

}  // namespace hymet::hbase
