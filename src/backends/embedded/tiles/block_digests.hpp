#pragma once

#include <array>
#include <vector>

#include "backends/embedded/block.hpp"
#include "backends/embedded/tiles/row_set.hpp"
#include "observations/skimmer.hpp"

namespace hymet {

/// A digest for each of some stations over consecutive tiles of their block. Going through each
/// tile once touches far less memory than going through all of them for each station.
class BlockDigests {
 public:
  /// Describes the first `columns` of those that the row sets are opened with.
  BlockDigests(StationSet stations, std::size_t columns);

  /// Takes the current rows of the next tile.
  void add(RowSet& rows);

  /// Null if summaries do not tell everything about the station's rows.
  const Digest* find(StationNumber station) const {
    return (stations_ & station_bit(station)) != 0 ? &digests_[station % block_stations] : nullptr;
  }

 private:
  StationSet stations_;
  std::vector<Summary> summaries_;
  std::array<Digest, block_stations> digests_;
};

}  // namespace hymet
