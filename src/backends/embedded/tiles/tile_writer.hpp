#pragma once

#include <string>
#include <vector>

#include "observations/merge/versions.hpp"

namespace hymet {

struct EncodedTile {
  TimeRange span;
  std::string bytes;
};

/// How many rows a tile of this many columns takes.
struct TileSize {
  explicit TileSize(std::size_t columns);
  std::size_t most;    ///< More are split, unless they share one time.
  std::size_t target;  ///< What a split leaves in each tile but the last.
};

/// Encodes rows of one block as one tile or, if they are too many, several in time order.
std::vector<EncodedTile> encode_tiles(const Versions& versions, TileSize size);

}  // namespace hymet
