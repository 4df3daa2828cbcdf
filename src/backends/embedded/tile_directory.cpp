#include "backends/embedded/tile_directory.hpp"

#include "backends/embedded/tiles/row_set.hpp"

namespace hymet {
namespace {

std::string entry_key(Block block, const TileEntry& tile) {
  return block.key() + ordered_key(tile.span.first.key());
}

Batch decode(RowSet rows, TimeRange times) {
  std::size_t most = 0;
  for (std::size_t run = 0; run < rows.runs().end; ++run) most += rows.size(run);
  Batch batch;
  batch.reserve(most);
  for (std::size_t run = 0; run < rows.runs().end; ++run) rows.append_to(batch, run, times);
  return batch;
}

}  // namespace

TileEntry entry_at(const Cursor& cursor) {
  ByteReader in(cursor.sealed_value());
  return {{Time::from_key(in.signed_varint()), Time::from_key(in.signed_varint())},
          in.varint(),
          in.varint()};
}

TileCursor::TileCursor(const Transaction& transaction, Block block, TimeRange times, Order order)
    : cursor_(transaction, Shelf::directory, block.key()),
      times_(times),
      order_(order),
      found_(order == Order::newest_first
                 ? cursor_.seek_at_or_before(ordered_key(times.last.key()))
                 : cursor_.seek_at_or_before(ordered_key(times.first.key())) || cursor_.first()) {}

std::optional<TileEntry> TileCursor::next() {
  const bool forward = order_ == Order::oldest_first;
  while (found_) {
    const TileEntry tile = entry_at(cursor_);
    const bool is_last = forward ? tile.span.last >= times_.last : tile.span.first <= times_.first;
    found_ = !is_last && (forward ? cursor_.next() : cursor_.previous());
    if (tile.span.overlaps(times_)) return tile;
    found_ = found_ && forward;
  }
  return std::nullopt;
}

Territory territory_at(const Transaction& transaction, Block block, Time time) {
  Cursor cursor(transaction, Shelf::directory, block.key());
  if (!cursor.first()) return {};
  Territory territory{{}, entry_at(cursor)};
  if (cursor.next() && entry_at(cursor).span.first <= time) {
    cursor.seek_at_or_before(ordered_key(time.key()));
    territory.tile = entry_at(cursor);
    territory.times.first = territory.tile->span.first;
  }
  if (cursor.seek(ordered_key(territory.tile->span.first.next().key()))) {
    territory.times.last = entry_at(cursor).span.first.previous();
  }
  return territory;
}

std::uint64_t put_blob(Transaction& transaction, std::string_view bytes) {
  const std::uint64_t blob = transaction.next_number("tiles");
  transaction.put(Shelf::tiles, ordered_key(blob), bytes);
  return blob;
}

std::string_view get_blob(const Transaction& transaction, std::uint64_t blob) {
  const auto bytes = transaction.get(Shelf::tiles, ordered_key(blob));
  if (!bytes) throw_damaged("a tile is missing");
  return *bytes;
}

void put_entry(Transaction& transaction, Block block, const TileEntry& tile) {
  std::string value;
  put_signed(value, tile.span.first.key());
  put_signed(value, tile.span.last.key());
  put_varint(value, tile.blob);
  put_varint(value, tile.revision);
  transaction.put_sealed(Shelf::directory, entry_key(block, tile), std::move(value));
}

void erase_tile(Transaction& transaction, Block block, const TileEntry& tile) {
  transaction.erase(Shelf::directory, entry_key(block, tile));
  transaction.erase(Shelf::tiles, ordered_key(tile.blob));
}

void erase_tiles(Transaction& transaction, std::uint32_t dataset) {
  Cursor cursor(transaction, Shelf::directory, ordered_key(dataset));
  for (bool found = cursor.first(); found; found = cursor.next()) {
    transaction.erase(Shelf::tiles, ordered_key(entry_at(cursor).blob));
  }
  transaction.erase_prefix(Shelf::directory, ordered_key(dataset));
}

Versions read_tile(const Transaction& transaction, const TileEntry& tile,
                   std::span<const ColumnId> columns, TimeRange times) {
  const std::string_view bytes = get_blob(transaction, tile.blob);
  return {decode({bytes, RowSet::Part::current, tile.revision, columns}, times),
          decode({bytes, RowSet::Part::past, tile.revision, columns}, times)};
}

}  // namespace hymet
