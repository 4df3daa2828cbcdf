#pragma once

#include <set>
#include <span>
#include <string_view>

#include "backends/embedded/tile_directory.hpp"

namespace hymet {

/// Reads all of a tile, and throws Fault::damaged if any part fails its checks.
void verify_tile(std::string_view tile, const TileEntry& entry, std::span<const ColumnId> columns);

/// What can still be read of a damaged tile, and a cover of what cannot.
struct Salvage {
  /// No version that a lost one may have replaced is in effect here: each is marked as outranked.
  Versions versions;
  std::set<StationNumber> stations;  ///< Empty if nothing tells which of the block's they are.
  std::set<ColumnId> columns;        ///< Empty if whole rows are lost.
  TimeRange times = TimeRange::none();
};

Salvage salvage_tile(std::string_view tile, const TileEntry& entry,
                     std::span<const ColumnId> columns);

}  // namespace hymet
