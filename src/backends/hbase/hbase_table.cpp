#include "backends/hbase/hbase_table.hpp"

#include <algorithm>
#include <numeric>

#include "backends/hbase/load_commit.hpp"
#include "backends/hbase/row_key.hpp"
#include "backends/hbase/station_walk.hpp"
#include "observations/batch_run.hpp"
#include "observations/ledger/open_commit.hpp"
#include "observations/ledger/touches.hpp"
#include "observations/merge/staged_rows.hpp"

namespace hymet::hbase {

using Next = RunVisitor::Next;

template <class Read>
auto HbaseTable::unless_dropped(const Dataset& dataset, const Read& read) const {
  try {
    return read();
  } catch (const Error&) {
    if (!heads_.exists(dataset)) throw_dropped(dataset);
    throw;
  }
}

template <class Read>
auto HbaseTable::from_ledger(const Dataset& dataset, const Read& read) const {
  auto result =
      unless_dropped(dataset, [&] { return read(HbaseLedger(journal_->gateway(), dataset)); });
  if (!heads_.exists(dataset)) throw_dropped(dataset);
  return result;
}

std::optional<Dataset> HbaseTable::find(std::string_view name) const {
  std::optional<Head> head = heads_.find(name);
  return head ? std::optional(std::move(head->dataset)) : std::nullopt;
}

Outcome HbaseTable::commit(Load& load, Progress& progress) {
  add_sequence_key(load);
  load.rows().index();
  Outcome outcome;
  Turn::take(*journal_,
             [&](Turn& turn) { outcome = commit_load(turn, heads_, config_, load, progress); });
  return outcome;
}

Head HbaseTable::require_head(const Dataset& dataset, std::string_view published) const {
  std::optional<Head> head = heads_.parse(dataset.name, published);
  if (!head || head->dataset.id != dataset.id) throw_renamed_or_dropped(dataset);
  return std::move(*head);
}

void HbaseTable::rename(const Dataset& dataset, std::string_view name, std::string_view user) {
  check_dataset_name(name);
  const std::string old_slot = slot_of(dataset.name);
  const std::string new_slot = slot_of(name);
  Turn::take(*journal_, [&](Turn& turn) {
    std::map<std::string, std::string> published{{old_slot, {}}, {new_slot, {}}};
    for (auto& [slot, state] : published) state = turn.claim(slot);
    const Head head = require_head(dataset, published[old_slot]);
    if (!published[new_slot].empty()) throw_name_taken(name);
    HbaseLedgerEdit ledger(turn, heads_, head.dataset);
    commit_rename(ledger, head, name, user);
    ledger.stage();
    turn.publish(old_slot, {});
    turn.commit();
  });
}

void HbaseTable::drop(const Dataset& dataset) {
  const std::string slot = slot_of(dataset.name);
  Turn::take(*journal_, [&](Turn& turn) {
    const Head head = require_head(dataset, turn.claim(slot));
    const auto layout = heads_.layout_of(head.dataset);
    std::vector<std::string> tables;
    for (const Layout::Group& group : layout->groups) tables.push_back(group.table);
    turn.destroy(std::move(tables), prefix_of(dataset));
    turn.publish(slot, {});
    turn.commit();
  });
}

bool HbaseTable::tidy() {
  const std::scoped_lock lock(sweeper_mutex_);
  return sweeper_.sweep(*journal_);
}

bool HbaseTable::scan(const Dataset& dataset, const Selection& selection, ScanPosition& position,
                      RunVisitor& visitor) const {
  const auto feed = [&](const Batch& rows, std::size_t first, std::size_t end) {
    return visit_as_runs(rows, first, end, selection.columns, selection.newest_first, visitor);
  };
  return unless_dropped(dataset, [&] {
    const auto layout = heads_.layout_of(dataset);
    const WideRows rows(journal_->gateway(), *layout, selection.columns, selection.revision,
                        Depth::values);
    return StationWalk(dataset, *layout, selection, rows, 0).run(position, feed);
  });
}

bool HbaseTable::versions(const Dataset& dataset, const Selection& selection,
                          Revision changed_after, ScanPosition& position,
                          const std::function<bool(const Batch&)>& visit) const {
  if (changed_after >= selection.revision) position = {selection.stations.size()};
  const auto feed = [&](const Batch& rows, std::size_t first, std::size_t end) {
    std::vector<std::uint32_t> own(end - first);
    std::iota(own.begin(), own.end(), first);
    return visit(rows.take(own)) ? Next::more : Next::pause;
  };
  return unless_dropped(dataset, [&] {
    const auto layout = heads_.layout_of(dataset);
    const WideRows rows(journal_->gateway(), *layout, selection.columns, selection.revision,
                        Depth::versions);
    return StationWalk(dataset, *layout, selection, rows, changed_after).run(position, feed);
  });
}

std::string HbaseTable::newest(const Dataset& dataset, Revision revision, TimeRange times) const {
  return from_ledger(dataset,
                     [&](const Ledger& ledger) { return read_newest(ledger, revision, times); });
}

std::vector<Commit> HbaseTable::log(const Dataset& dataset, Revision after, Revision last) const {
  return from_ledger(dataset, [&](const Ledger& ledger) { return read_log(ledger, after, last); });
}

std::optional<Revision> HbaseTable::loaded_at(const Dataset& dataset,
                                              std::string_view fingerprint) const {
  return read_loaded_at(HbaseLedger(journal_->gateway(), dataset), fingerprint);
}

std::vector<std::string> HbaseTable::tables_for(const Dataset& dataset,
                                                std::span<const ColumnId> columns) const {
  const auto layout = heads_.layout_of(dataset);
  return WideRows(journal_->gateway(), *layout, columns, dataset.stamp.revision, Depth::values)
      .tables();
}

void HbaseTable::visit_changed_rows(const Dataset& dataset, Revision after, Revision last,
                                    const KeyVisitor& visit) const {
  visit_changed_keys(journal_->gateway(), changes_prefix(dataset), after, last, visit);
  if (!heads_.exists(dataset)) throw_dropped(dataset);
}

Batch HbaseTable::fetch(const Dataset& dataset, Revision revision,
                        std::span<const ColumnId> columns,
                        std::span<const std::string> keys) const {
  RowKeys wanted;
  for (const std::string& key : keys) {
    if (const auto station = dataset.stations->find(station_of(key))) wanted.add(*station, key);
  }
  return unless_dropped(dataset, [&] {
    const auto layout = heads_.layout_of(dataset);
    return WideRows(journal_->gateway(), *layout, columns, revision, Depth::values)
        .get(std::move(wanted));
  });
}

}  // namespace hymet::hbase
