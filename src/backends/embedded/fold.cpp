#include "backends/embedded/fold.hpp"

#include <algorithm>
#include <tuple>

#include "backends/embedded/tail.hpp"
#include "backends/embedded/tile_lock.hpp"
#include "backends/embedded/tiles/tile_writer.hpp"

namespace hymet {
namespace {

/// Rows at the very end of a block are left to the writes that are filling it.
bool is_late(Time time, const Territory& territory) {
  if (territory.times.last != Time::latest()) return true;
  if (!territory.tile) return false;
  const auto [first, last] = territory.tile->span;
  return time.key() < last.key() - (last.key() - first.key()) / 16;
}

std::optional<std::pair<Block, Territory>> find_rows_to_fold(const Transaction& transaction,
                                                             const Dataset& dataset) {
  // Every read of a block decodes its tail, so a lull between batches is used to shorten it.
  constexpr Micros lull = 5 * micros_per_second;
  const bool is_quiet = Clock::system().now() - dataset.stamp.time >= lull;
  for (BlockNumber number = 0; number * block_stations < dataset.stations->size(); ++number) {
    const Block block{dataset.id, number};
    const std::optional<Time> oldest = oldest_in_tail(transaction, block);
    if (!oldest) continue;
    const Territory territory = territory_at(transaction, block, *oldest);
    if (is_late(*oldest, territory) ||
        (is_quiet && tail_size(transaction, block) >= block_stations))
      return std::pair(block, territory);
  }
  return std::nullopt;
}

}  // namespace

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

std::uint64_t fold(Transaction& transaction, Block block, const Territory& territory,
                   std::span<const ColumnId> columns, Revision revision) {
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

bool fold_late_rows(Database& database, const Heads& heads, const Dataset& dataset) {
  if (!find_rows_to_fold(database.read(), dataset)) return false;
  const auto lock = TileLock::try_take(database.folder(), TileLock::slot_of(dataset.name));
  if (!lock) return false;
  database.write([&](Transaction& transaction) {
    const std::optional<Head> head = heads.find(transaction, dataset.name);
    const auto late = head ? find_rows_to_fold(transaction, head->dataset) : std::nullopt;
    if (!late) return;
    fold(transaction, late->first, late->second, all_columns(*head->dataset.definition),
         head->dataset.stamp.revision);
  });
  return true;
}

}  // namespace hymet
