#include "backends/embedded/lmdb_table.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "backends/embedded/bulk_commit.hpp"
#include "backends/embedded/fold.hpp"
#include "backends/embedded/free_pages.hpp"
#include "backends/embedded/scan.hpp"
#include "backends/embedded/small_commit.hpp"
#include "backends/embedded/tile_directory.hpp"
#include "core/room.hpp"
#include "observations/ledger/open_commit.hpp"
#include "observations/ledger/touches.hpp"

namespace hymet {
namespace {

bool would_overflow_a_tail(const Batch& rows) {
  if (rows.size() <= most_tail_rows) return false;
  std::map<BlockNumber, std::size_t> sizes;
  return std::ranges::any_of(rows.stations, [&](StationNumber station) {
    return ++sizes[block_of(station)] > most_tail_rows;
  });
}

}  // namespace

std::vector<Dataset> LmdbTable::datasets() const { return heads_.all(database_->read()); }

std::optional<Dataset> LmdbTable::find(std::string_view name) const {
  std::optional<Head> head = heads_.find(database_->read(), name);
  return head ? std::optional(std::move(head->dataset)) : std::nullopt;
}

Outcome LmdbTable::commit(Load& load, Progress& progress) {
  if (load.rows().size() != 0) require_room(database_->folder());
  add_sequence_key(load);
  const TileLock::Slot slot = TileLock::slot_of(load.dataset_name());
  const Batch* few_rows = load.rows().in_memory();
  std::optional<TileLock> lock;
  if (few_rows == nullptr) {
    lock = TileLock::wait_for(database_->folder(), slot);
  } else if (would_overflow_a_tail(*few_rows)) {
    lock = TileLock::try_take(database_->folder(), slot);
  }
  return lock ? commit_bulk(*database_, heads_, load, *lock, progress)
              : commit_small(*database_, heads_, load, *few_rows);
}

Head LmdbTable::require_head(const Transaction& transaction, const Dataset& dataset) const {
  std::optional<Head> head = heads_.find(transaction, dataset.name);
  if (!head || head->dataset.id != dataset.id) throw_renamed_or_dropped(dataset);
  return std::move(*head);
}

void LmdbTable::rename(const Dataset& dataset, std::string_view name, std::string_view user) {
  check_dataset_name(name);
  std::vector<TileLock> locks;
  for (const auto slot : std::set{TileLock::slot_of(dataset.name), TileLock::slot_of(name)}) {
    locks.push_back(TileLock::wait_for(database_->folder(), slot));
  }
  database_->write([&](Transaction& transaction) {
    Head head = require_head(transaction, dataset);
    if (transaction.get(Shelf::datasets, name)) throw_name_taken(name);
    LmdbLedgerEdit ledger(transaction, heads_, dataset.id);
    commit_rename(ledger, std::move(head), name, user);
    transaction.erase(Shelf::datasets, dataset.name);
  });
}

void LmdbTable::drop(const Dataset& dataset) {
  const TileLock lock = TileLock::wait_for(database_->folder(), TileLock::slot_of(dataset.name));
  database_->write([&](Transaction& transaction) {
    require_head(transaction, dataset);
    transaction.erase(Shelf::datasets, dataset.name);
    erase_tiles(transaction, dataset.id);
    for (const Shelf shelf : {Shelf::definitions, Shelf::stations, Shelf::log, Shelf::sources,
                              Shelf::tail, Shelf::tail_sizes, Shelf::touches}) {
      transaction.erase_prefix(shelf, ordered_key(dataset.id));
    }
  });
  release_free_pages(*database_);
}

bool LmdbTable::tidy() {
  return std::ranges::any_of(datasets(), [this](const Dataset& dataset) {
    return fold_late_rows(*database_, heads_, dataset);
  });
}

bool LmdbTable::scan(const Dataset& dataset, const Selection& selection, ScanPosition& position,
                     RunVisitor& visitor) const {
  const Transaction transaction = database_->read();
  check_not_dropped(transaction, dataset);
  return scan_runs(transaction, dataset, selection, position, visitor);
}

bool LmdbTable::versions(const Dataset& dataset, const Selection& selection, Revision changed_after,
                         ScanPosition& position,
                         const std::function<bool(const Batch&)>& visit) const {
  const Transaction transaction = database_->read();
  check_not_dropped(transaction, dataset);
  return scan_versions(transaction, dataset, selection, changed_after, position, visit);
}

std::string LmdbTable::newest(const Dataset& dataset, Revision revision, TimeRange times) const {
  const Transaction transaction = database_->read();
  check_not_dropped(transaction, dataset);
  return read_newest(LmdbLedger(transaction, dataset.id), revision, times);
}

std::vector<Commit> LmdbTable::log(const Dataset& dataset, Revision after, Revision last) const {
  const Transaction transaction = database_->read();
  check_not_dropped(transaction, dataset);
  return read_log(LmdbLedger(transaction, dataset.id), after, last);
}

std::optional<Revision> LmdbTable::loaded_at(const Dataset& dataset,
                                             std::string_view fingerprint) const {
  return read_loaded_at(LmdbLedger(database_->read(), dataset.id), fingerprint);
}

}  // namespace hymet
