#include "backends/embedded/small_commit.hpp"

#include <algorithm>
#include <map>

#include "backends/embedded/fold.hpp"
#include "backends/embedded/tail.hpp"
#include "backends/embedded/tile_directory.hpp"
#include "backends/embedded/tile_lock.hpp"
#include "backends/embedded/tiles/row_set.hpp"
#include "observations/ledger/open_commit.hpp"

namespace hymet {
namespace {

/// The versions in effect for the stations and times of `rows`, which are of one block.
Batch read_current(const Transaction& transaction, Block block, const Batch& rows,
                   std::span<const ColumnId> columns) {
  std::map<Time, StationSet> wanted;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    wanted[rows.times[row]] |= station_bit(rows.stations[row]);
  }
  Batch found;
  for (const auto& [time, stations] : wanted) {
    const TimeRange moment{time, time};
    if (const auto tile = TileCursor(transaction, block, moment).next()) {
      RowSet stored(get_blob(transaction, tile->blob), RowSet::Part::current, tile->revision,
                    columns);
      for (std::size_t run = 0; run < stored.runs().end; ++run) {
        if ((stations & station_bit(stored.station(run))) != 0)
          stored.append_to(found, run, moment);
      }
    }
    found.append(read_tail(transaction, block, {moment, pending_revision, stations}, columns));
  }
  sort_by_key(found);
  Versions versions;
  versions.absorb(std::move(found));
  return std::move(versions.current);
}

std::map<BlockNumber, Batch> split_by_block(Batch rows) {
  std::map<BlockNumber, std::vector<std::uint32_t>> members;
  for (std::uint32_t row = 0; row < rows.size(); ++row) {
    members[block_of(rows.stations[row])].push_back(row);
  }
  std::map<BlockNumber, Batch> blocks;
  if (members.size() == 1) {
    blocks[members.begin()->first] = std::move(rows);
  } else {
    for (const auto& [block, picked] : members) blocks[block] = rows.take(picked);
  }
  return blocks;
}

}  // namespace

Outcome commit_small(Database& database, const Heads& heads, const Load& load, const Batch& rows) {
  std::optional<TileLock> lock;
  const auto may_fold = [&] {
    if (!lock) lock = TileLock::try_take(database.folder(), TileLock::slot_of(load.dataset_name()));
    return lock.has_value();
  };
  Outcome outcome;
  database.write([&](Transaction& transaction) {
    Head head = heads.find_or_number(transaction, load.dataset_name());
    LmdbLedgerEdit ledger(transaction, heads, head.dataset.id);
    OpenCommit commit(ledger, std::move(head), load);
    const std::vector<ColumnId> columns = all_columns(*commit.load().definition());
    Batch renumbered = rows;
    commit.load().renumber(renumbered);
    Effect effect;
    for (auto& [number, of_block] : split_by_block(std::move(renumbered))) {
      const Block block{commit.dataset_id(), number};
      Arrivals arrivals = merge_repeats(std::move(of_block), commit.load());
      const Batch stored = read_current(transaction, block, arrivals.rows, columns);
      const Batch versions = resolve(std::move(arrivals), stored, commit.load(), effect);
      if (versions.empty()) continue;
      std::uint64_t size = append_to_tail(transaction, block, versions, commit.revision());
      while (size > most_tail_rows && may_fold()) {
        size = fold(transaction, block, fullest_territory(transaction, block), columns,
                    commit.revision());
      }
    }
    outcome = commit.finish(std::move(effect));
  });
  return outcome;
}

}  // namespace hymet
