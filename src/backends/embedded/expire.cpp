#include "backends/embedded/free_pages.hpp"
#include "backends/embedded/lmdb_table.hpp"
#include "backends/embedded/scan.hpp"
#include "backends/embedded/tail.hpp"
#include "backends/embedded/tile_directory.hpp"
#include "backends/embedded/tile_lock.hpp"
#include "backends/embedded/tiles/tile_writer.hpp"
#include "observations/ledger/due_days.hpp"

namespace hymet {
namespace {

Batch rows_outside(const Batch& rows, TimeRange times) {
  std::vector<std::uint32_t> kept;
  for (std::uint32_t row = 0; row < rows.size(); ++row) {
    if (!times.contains(rows.times[row])) kept.push_back(row);
  }
  return rows.take(kept);
}

std::vector<TileEntry> tiles_within(const Transaction& transaction, Block block, TimeRange times) {
  std::vector<TileEntry> tiles;
  for (TileCursor cursor(transaction, block, times); const auto tile = cursor.next();)
    tiles.push_back(*tile);
  return tiles;
}

void erase_whole_tiles(Transaction& transaction, Block block, TimeRange times) {
  for (const TileEntry& tile : tiles_within(transaction, block, times)) {
    if (!times.contains(tile.span.first) || !times.contains(tile.span.last)) continue;
    erase_tile(transaction, block, tile);
    erase_from_tail(transaction, block, {tile.span, pending_revision});
  }
}

/// Writes again, without those times, the tiles that reach beyond them.
void erase_the_rest(Transaction& transaction, Block block, TimeRange times,
                    std::span<const ColumnId> columns) {
  for (const TileEntry& tile : tiles_within(transaction, block, times)) {
    const Versions all = read_tile(transaction, tile, columns, {});
    erase_tile(transaction, block, tile);
    for (const EncodedTile& rest :
         encode_tiles({rows_outside(all.current, times), rows_outside(all.past, times)},
                      TileSize(columns.size()))) {
      put_entry(transaction, block, {rest.span, put_blob(transaction, rest.bytes), tile.revision});
    }
  }
  erase_from_tail(transaction, block, {times, pending_revision});
}

std::uint64_t rows_within(const Transaction& transaction, const Dataset& dataset, TimeRange times) {
  RowCounter counter(times);
  const Selection all{dataset.stamp.revision, dataset.stations->in_id_order(), times};
  for (ScanPosition position; scan_runs(transaction, dataset, all, position, counter);) {
  }
  return counter.rows();
}

/// Returns how many rows went. To erase some of them takes no room.
std::uint64_t erase_rows(Transaction& transaction, const Dataset& dataset, TimeRange times,
                         Erased erased) {
  const std::uint64_t before = rows_within(transaction, dataset, times);
  const std::vector<ColumnId> columns = all_columns(*dataset.definition);
  for (BlockNumber number = 0; number * block_stations < dataset.stations->size(); ++number) {
    erase_whole_tiles(transaction, {dataset.id, number}, times);
    if (erased == Erased::all) erase_the_rest(transaction, {dataset.id, number}, times, columns);
  }
  return before - rows_within(transaction, dataset, times);
}

}  // namespace

void LmdbTable::expire(const Dataset& dataset, RowExpiry& expiry) {
  DueDays due = find_due_days(LmdbLedger(database_->read(), dataset.id), dataset, expiry.now);
  const auto commit = [&](Erased erased) {
    std::uint64_t rows = 0;
    database_->write([&](Transaction& transaction) {
      const Head head = require_head(transaction, dataset);
      LmdbLedgerEdit ledger(transaction, heads_, dataset.id);
      due = find_due_days(ledger, head.dataset, expiry.now);
      rows = 0;
      for (const TimeRange times : due.stretches)
        rows += erase_rows(transaction, head.dataset, times, erased);
      if (!due.days.empty()) commit_expiry(ledger, head, due, {rows, erased, expiry.user});
    });
    expiry.rows += rows;
  };
  if (expiry.only_lists) {
    expiry.rows = count_rows(*this, dataset, due);
  } else if (!due.days.empty()) {
    const TileLock lock = TileLock::wait_for(database_->folder(), TileLock::slot_of(dataset.name));
    try {
      commit(Erased::all);
    } catch (const Error& error) {
      if (error.fault() != Fault::no_space) throw;
      commit(Erased::some);
      expiry.freed_bytes += release_free_pages(*database_);
      commit(Erased::all);
    }
  }
  expiry.days = std::move(due.days);
  // Also with nothing due, since the last run may have been cut short.
  if (!expiry.only_lists) expiry.freed_bytes += release_free_pages(*database_);
}

}  // namespace hymet
