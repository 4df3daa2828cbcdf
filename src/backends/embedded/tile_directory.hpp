#pragma once

// Which tiles each block has. A block's tiles never overlap in time. A row belongs to the last tile
// that starts at or before it, or else to the first: that stretch is the tile's territory.

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "backends/embedded/block.hpp"
#include "backends/embedded/database.hpp"
#include "observations/merge/versions.hpp"

namespace hymet {

struct TileEntry {
  TimeRange span;
  std::uint64_t blob = 0;
  Revision revision = 0;  ///< The commit that wrote it, which no version in it is newer than.
};

/// The one at which a cursor of the directory stands.
TileEntry entry_at(const Cursor& cursor);

/// Lists the tiles of a block that overlap some times, one by one.
class TileCursor {
 public:
  enum class Order : std::uint8_t { oldest_first, newest_first };

  TileCursor(const Transaction& transaction, Block block, TimeRange times,
             Order order = Order::oldest_first);
  std::optional<TileEntry> next();

 private:
  Cursor cursor_;
  TimeRange times_;
  Order order_;
  bool found_;
};

struct Territory {
  TimeRange times;
  std::optional<TileEntry> tile;  ///< None in a block that has no tiles yet.
};
Territory territory_at(const Transaction& transaction, Block block, Time time);

/// Stores a tile's bytes, which no reader sees before put_entry() names them.
std::uint64_t put_blob(Transaction& transaction, std::string_view bytes);
std::string_view get_blob(const Transaction& transaction, std::uint64_t blob);
void put_entry(Transaction& transaction, Block block, const TileEntry& tile);
void erase_tile(Transaction& transaction, Block block, const TileEntry& tile);
void erase_tiles(Transaction& transaction, std::uint32_t dataset);

/// Decodes a tile's versions within `times`.
Versions read_tile(const Transaction& transaction, const TileEntry& tile,
                   std::span<const ColumnId> columns, TimeRange times);

}  // namespace hymet
