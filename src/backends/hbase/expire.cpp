// HBase's deletes are not part of any revision, so rows expire in two steps. A commit gives each
// row a version that marks it as expired, which readers take for no row. Then the versions up to
// that one are deleted, at leisure and as often as need be. Later loads have later timestamps, so
// the deletes never hide them.

#include <algorithm>

#include "backends/hbase/hbase_table.hpp"
#include "backends/hbase/row_key.hpp"
#include "core/parallel.hpp"
#include "observations/ledger/due_days.hpp"

namespace hymet::hbase {
namespace {

/// With a revision after it, the key says that the rows which it marked are still to be deleted.
std::string undeleted_prefix(const Dataset& dataset) { return prefix_of(dataset) + 'e'; }

/// Stages a mark on each row of one station that any of the dataset's tables has within `times`.
void mark_station(Turn& turn, const Dataset& dataset, const Layout& layout, StationNumber station,
                  TimeRange times, ChangedKeyWriter& changed) {
  constexpr std::size_t page = 2048;
  const Revision revision = dataset.stamp.revision;
  for (const Layout::Group& group : layout.groups) {
    PutWriter marks(turn, group.table, revision + 1);
    for (KeyRange rest = row_keys(dataset.stations->id(station), times);;) {
      std::vector<std::string> keys;
      for (StoredRow& row : turn.journal().gateway().scan(group.table, rest, Direction::forward,
                                                          page, {.last = revision})) {
        marks.put(row.key, expired_mark, row.key);
        keys.push_back(std::move(row.key));
      }
      if (&group == layout.groups.data()) changed.add(keys);  // It has every row.
      if (keys.size() < page) break;
      rest.first = keys.back() + '\0';
    }
    marks.finish();
  }
}

void mark_rows(Turn& turn, const Dataset& dataset, const Layout& layout, const DueDays& due) {
  const Revision revision = dataset.stamp.revision + 1;
  ChangedKeyWriter changed(turn, changes_prefix(dataset), revision);
  parallel_for(dataset.stations->size(), [&](std::size_t station) {
    for (const TimeRange times : due.stretches)
      mark_station(turn, dataset, layout, static_cast<StationNumber>(station), times, changed);
  });
  PutWriter note(turn, store_table, revision);
  note.put(undeleted_prefix(dataset) + ordered_key(revision), "+", "a note");
  note.finish();
}

void delete_marked_rows(const Gateway& gateway, const Dataset& dataset, const Layout& layout) {
  const KeyRange notes = keys_under(undeleted_prefix(dataset));
  while (true) {
    const std::vector<StoredRow> found =
        gateway.scan(store_table, notes, Direction::forward, 1, {.last = dataset.stamp.revision});
    if (found.empty()) return;
    const Revision marked = found[0].cells[0].timestamp;
    visit_changed_keys(gateway, changes_prefix(dataset), marked - 1, marked,
                       [&](Revision /*same*/, std::span<const std::string> keys) {
                         for (const Layout::Group& group : layout.groups)
                           gateway.erase_up_to(group.table, keys, marked);
                         return true;
                       });
    gateway.erase_up_to(store_table, {&found[0].key, 1}, marked);
  }
}

}  // namespace

void HbaseTable::expire(const Dataset& dataset, RowExpiry& expiry) {
  const Gateway& gateway = journal_->gateway();
  if (expiry.only_lists) {
    DueDays due = find_due_days(HbaseLedger(gateway, dataset), dataset, expiry.now);
    expiry.rows = count_rows(*this, dataset, due);
    expiry.days = std::move(due.days);
    return;
  }
  // Loads wait during a commit, so each takes as many days as have about this many rows.
  constexpr std::uint64_t rows_in_a_commit = 500'000;
  const std::string slot = slot_of(dataset.name);
  for (std::size_t most_days = 1; most_days > 0;) {
    DueDays due;
    std::uint64_t rows = 0;
    Turn::take(*journal_, [&](Turn& turn) {
      const Head head = require_head(dataset, turn.claim(slot));
      HbaseLedgerEdit ledger(turn, heads_, head.dataset);
      due = find_due_days(ledger, head.dataset, expiry.now, most_days);
      if (due.days.empty()) return;
      rows = count_rows(*this, head.dataset, due);
      mark_rows(turn, head.dataset, *heads_.layout_of(head.dataset), due);
      commit_expiry(ledger, head, due, {rows, Erased::all, expiry.user});
      ledger.stage();
      turn.commit();
    });
    expiry.days.insert(expiry.days.end(), due.days.begin(), due.days.end());
    expiry.rows += rows;
    most_days =
        due.days.size() < most_days
            ? 0
            : std::clamp<std::size_t>(most_days * rows_in_a_commit / (rows + 1), 1, 32 * most_days);
  }
  const Dataset after = require_head(dataset, journal_->published(slot)).dataset;
  delete_marked_rows(gateway, after, *heads_.layout_of(after));
}

}  // namespace hymet::hbase
