#include "core/words.hpp"

namespace hymet {

HYMET_VECTORISED Census take_census(std::span<const Cell> cells) {
  TagSet tags = 0;
  std::uint64_t absent = 0;
  for (const std::int64_t word : as_words(cells)) {
    // A shift of the word's own bit, since compilers vectorise no shift of a constant.
    const auto bits = static_cast<std::uint64_t>(word);
    tags |= ((bits | 1) & 1) << (bits & ((1U << Cell::tag_bits) - 1));
    absent += word == 0 ? 1 : 0;
  }
  return {tags, absent};
}

}  // namespace hymet
