#pragma once

#include <cstdint>
#include <string>

#include "observations/ledger/ledger.hpp"
#include "observations/merge/staged_rows.hpp"

namespace hymet {

/// One block of stations of one dataset: the unit that tiles and tails belong to.
struct Block {
  std::uint32_t dataset;
  BlockNumber number;

  std::string key() const { return ordered_key(dataset) + ordered_key(number); }
};

/// Some of a block's stations, one bit each.
using StationSet = std::uint64_t;
inline constexpr StationSet all_stations = ~StationSet{0};
constexpr StationSet station_bit(StationNumber station) {
  return StationSet{1} << (station % block_stations);
}

}  // namespace hymet
