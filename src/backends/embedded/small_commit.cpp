#include "backends/embedded/small_commit.hpp"

#include <algorithm>
#include <map>

#include "backends/embedded/open_commit.hpp"
#include "backends/embedded/tail.hpp"
#include "backends/embedded/tile_directory.hpp"
#include "backends/embedded/tile_lock.hpp"
#include "backends/embedded/tiles/row_set.hpp"
#include "backends/embedded/tiles/tile_writer.hpp"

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

/// The territory in which most of the block's tail lies.
Territory fullest_territory(const Transaction& transaction, Block block) {
  const std::vector<Time> times = tail_times(transaction, block);
  Territory fullest;
  std::ptrdiff_t most = 0;
  for (auto first = times.begin(); first != times.end();) {
    const Territory territory = territory_at(transaction, block, *first);
    const auto end = std::upper_bound(first, times.end(), territory.times.last);
    if (end - first > most) std::tie(fullest, most) = std::pair(territory, end - first);
    first = end;
  }
  return fullest;
}

/// Moves one territory's rows from the tail into its tile, and returns how many stay in the tail.
std::uint64_t fold(Transaction& transaction, Block block, std::span<const ColumnId> columns,
                   Revision revision) {
  const Territory territory = fullest_territory(transaction, block);
  const TailSelection selection{territory.times, revision};
  Versions versions;
  if (territory.tile) {
    versions = read_tile(transaction, *territory.tile, columns, territory.times);
    erase_tile(transaction, block, *territory.tile);
  }
  versions.absorb(read_tail(transaction, block, selection, columns));
  for (const EncodedTile& tile : encode_tiles(versions, TileSize(columns.size()))) {
    put_entry(transaction, block, {tile.span, put_blob(transaction, tile.bytes), revision});
  }
  return erase_from_tail(transaction, block, selection);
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
    OpenCommit commit(transaction, heads, load);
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
        size = fold(transaction, block, columns, commit.revision());
      }
    }
    outcome = commit.finish(std::move(effect));
  });
  return outcome;
}

}  // namespace hymet
