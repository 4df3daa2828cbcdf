#include "backends/embedded/tiles/row_bits.hpp"

#include <algorithm>

#include "core/lanes.hpp"
#include "core/words.hpp"

namespace hymet {

HYMET_VECTORISED RowBits RowBits::others(std::span<const std::int64_t> values,
                                         std::int64_t common) {
  RowBits rows;
  for (std::size_t first = 0; first < values.size(); first += 64) {
    const std::size_t end = std::min(first + 64, values.size());
    UnsignedLanes found{};
    UnsignedLanes bits;
    fill_lanes(bits, [](std::size_t lane) { return std::uint64_t{1} << lane; });
    std::size_t row = first;
    for (; row + lane_count <= end; row += lane_count, bits <<= lane_count) {
      Lanes some;
      load_lanes(some, &values[row]);
      found |= bits & ~UnsignedLanes(some == common);
    }
    std::uint64_t word = bits_of_any(found);
    for (; row < end; ++row) word |= std::uint64_t{values[row] != common} << row % 64;
    rows.words_[first / 64] = word;
  }
  return rows;
}

HYMET_VECTORISED std::size_t RowBits::size() const {
  std::size_t count = 0;
  for (const std::uint64_t word : words_) count += std::popcount(word);
  return count;
}

}  // namespace hymet
