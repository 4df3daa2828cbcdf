#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/bytes.hpp"
#include "core/cell.hpp"

namespace hymet {

/// Reads the common number, an optional minus and up to eight digits or `mark`s, with no loop.
/// Anything else gives an absent cell. Eight bytes must be readable after the sign.
inline Cell read_short_number(std::string_view field, char mark) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  const bool negative = *field.data() == '-';
  const std::size_t length = field.size() - (negative ? 1 : 0);
  if (length - 1 >= 8) return {};
  // The last character goes to the top byte, and the bytes below the first are leading zeros.
  std::uint64_t digits =
      (load_fixed<std::uint64_t>(field.data() + (negative ? 1 : 0)) ^ (ones * '0'))
      << (64 - 8 * length);
  const std::uint64_t other = (((digits + ones * (0x80 - 10)) | digits) >> 7) & ones;
  int scale = 0;
  if (other != 0) {
    const auto wanted = static_cast<std::uint8_t>(mark ^ '0');
    if ((other & (other - 1)) != 0 || (digits & (other * 0xFF)) != other * wanted || length == 1) {
      return {};
    }
    scale = std::countl_zero(other) / 8;
    digits = (digits & ~((other << 8) - 1)) | ((digits & (other - 1)) << 8);
  }
  digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
  digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
  const auto value = static_cast<std::int64_t>((digits * 10000 + (digits >> 32)) & 0xFFFFFFFF);
  return Cell::number(negative ? -value : value, scale);
}

/// The same for up to seventeen digits.
Cell read_long_number(std::string_view field, char mark);

/// A number as people write it, respelled for plain_spelling(), if `mark` is the decimal mark. It
/// may have a typographic minus, full-width digits, and thousands set apart by the other mark or by
/// spaces.
std::optional<std::string> respell_number(std::string_view text, char mark);

}  // namespace hymet
