#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "core/cell.hpp"

namespace hymet {
namespace number_spelling {

/// A few characters, which are copied as one word whatever their number.
struct Spelling {
  std::array<char, 7> text;
  std::uint8_t length;

  char* write(char* out) const {
    std::memcpy(out, this, sizeof *this);
    return out + length;
  }
};

inline constexpr auto whole_parts = [] {
  std::array<Spelling, 10'000> table{{{{'0'}, 1}}};
  for (std::size_t value = 1; value < table.size(); ++value) {
    Spelling& entry = table[value];
    if (value >= 10) entry = table[value / 10];
    entry.text[entry.length++] = static_cast<char>('0' + value % 10);
  }
  return table;
}();

inline constexpr auto thousandths = [] {
  std::array<Spelling, 1000> table{};
  for (std::size_t value = 1; value < table.size(); ++value) {
    Spelling& entry = table[value];
    entry.text[entry.length++] = '.';
    for (std::size_t rest = value; rest != 0; rest = rest % 100 * 10) {
      entry.text[entry.length++] = static_cast<char>('0' + rest / 100);
    }
  }
  return table;
}();

/// By tag, what turns a payload into thousandths; 0 where nothing does.
inline constexpr std::array<std::uint16_t, 1 << Cell::tag_bits> to_thousandths{0,   1,  1000,
                                                                               100, 10, 1};

/// By tag, the first magnitude that the tables cannot spell.
inline constexpr auto table_limits = [] {
  std::array<std::uint32_t, to_thousandths.size()> limits{};
  for (std::size_t tag = 0; tag < limits.size(); ++tag) {
    if (to_thousandths[tag] != 0)
      limits[tag] = whole_parts.size() * thousandths.size() / to_thousandths[tag];
  }
  return limits;
}();

[[gnu::noinline]] inline char* write_long_number(std::uint64_t magnitude, int scale, char* out) {
  constexpr int room = 20;
  const auto unit = static_cast<std::uint64_t>(powers_of_ten[scale]);
  out = std::to_chars(out, out + room, magnitude / unit).ptr;
  if (magnitude % unit == 0) return out;
  // Adding the unit keeps the fraction's leading zeros, behind a 1 that becomes the point.
  char* end = std::to_chars(out, out + room, unit + magnitude % unit).ptr;
  *out = '.';
  while (end[-1] == '0') --end;
  return end;
}

}  // namespace number_spelling

/// Writes a plain number at `out`, which needs 48 bytes of room, and returns the end.
/// Nearly every observation is below 10,000 with up to three decimals, and takes two look-ups.
[[gnu::always_inline]] inline char* write_number(Cell cell, char* out) {
  using namespace number_spelling;
  const std::int64_t mantissa = cell.payload();
  const auto magnitude = static_cast<std::uint64_t>(std::abs(mantissa));
  *out = '-';
  out += mantissa < 0 ? 1 : 0;
  const std::uint64_t factor = to_thousandths[cell.tag()];
  if (magnitude >= table_limits[cell.tag()]) [[unlikely]] {
    return write_long_number(magnitude, cell.scale(), out);
  }
  const auto scaled = static_cast<std::uint32_t>(magnitude * factor);
  return thousandths[scaled % 1000].write(whole_parts[scaled / 1000].write(out));
}

}  // namespace hymet
