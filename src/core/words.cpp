#include "core/words.hpp"

#include "core/lanes.hpp"

namespace hymet {

HYMET_VECTORISED Census take_census(std::span<const Cell> cells) {
  const auto words = as_words(cells);
  UnsignedLanes tags{};
  Lanes absent{};
  std::size_t row = 0;
  for (; row + lane_count <= words.size(); row += lane_count) {
    Lanes some;
    load_lanes(some, &words[row]);
    tags |= (UnsignedLanes{} + 1) << (some & ((1 << Cell::tag_bits) - 1));
    absent -= some == 0;
  }
  Census census{bits_of_any(tags)};
  for (std::size_t lane = 0; lane < lane_count; ++lane) census.absent += absent[lane];
  for (const Cell cell : cells.subspan(row)) {
    census.tags |= tag_bit(cell.tag());
    census.absent += cell.is_absent() ? 1 : 0;
  }
  return census;
}

}  // namespace hymet
