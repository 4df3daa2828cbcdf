#include "formats/short_numbers.hpp"

#include "core/lanes.hpp"
#include "core/words.hpp"
#include "formats/written_number.hpp"

namespace hymet {

HYMET_VECTORISED void read_short_numbers(const std::string_view* fields, std::size_t stride,
                                         char mark, std::span<Cell> out) {
  using Words = UnsignedLanes;
  constexpr std::uint64_t ones = 0x0101010101010101;
  const std::uint64_t marks = ones * static_cast<std::uint8_t>(mark ^ '0');
  std::size_t row = 0;
  for (; row + lane_count <= out.size(); row += lane_count, fields += lane_count * stride) {
    Words text;
    Words length;
    fill_lanes(text,
               [&](std::size_t i) { return load_fixed<std::uint64_t>(fields[i * stride].data()); });
    fill_lanes(length, [&](std::size_t i) { return fields[i * stride].size(); });

    // The last character goes to the top byte. The sign, and the bytes below it, become zeros.
    const auto negative = Words((text & 0xFF) == '-');
    Words digits = ((text ^ (ones * '0')) & ~(negative & 0xFF)) << (-(length << 3) & 63);
    const Words other = (((digits + ones * (0x80 - 10)) | digits) >> 7) & ones;
    const Words below = other - 1;
    const Words point = (other << 8) - other;
    const Words above = ~(below | point);
    const auto has_point = Words(other != 0);
    const Lanes is_number = (((other & below) | ((digits ^ marks) & point)) == 0) &
                            (Lanes(length) < 9) & (Lanes(length + negative + has_point) > 0);
    digits = (digits & above) | ((digits & below) << (has_point & 8));

    Words scale = above & ones;
    scale += scale >> 32;
    scale += scale >> 16;
    scale = (scale + (scale >> 8)) & 0xFF;

    using Pairs = LanesOf<std::uint16_t>;
    using Fours = LanesOf<std::uint32_t>;
    const Pairs pairs = (Pairs(digits) * (10 << 8 | 1)) >> 8;
    const Fours fours = (Fours(pairs) * (100 << 16 | 1)) >> 16;
    const auto halves = Words(fours * Fours(Words{} + (std::uint64_t{1} << 32 | 10'000)));
    const Words value = (((halves & 0xFFFFFFFF) + (halves >> 32)) ^ negative) - negative;
    store_lanes(((value << Cell::tag_bits) + scale + int{Cell::whole}) & Words(is_number),
                &as_words(out)[row]);
  }
  for (; row < out.size(); ++row, fields += stride) out[row] = read_short_number(*fields, mark);
}

}  // namespace hymet
