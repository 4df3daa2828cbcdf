#include "observations/query/sort_key.hpp"

#include <algorithm>
#include <array>

#include "core/bytes.hpp"
#include "formats/rows.hpp"

namespace hymet {
namespace {

enum Lead : char { negative = 1, zero, positive, text, blank = '\xFF' };

constexpr auto wide_powers = [] {
  std::array<Int128, 38> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

void invert_from(std::size_t first, std::string& out) {
  for (std::size_t i = first; i < out.size(); ++i) out[i] = static_cast<char>(~out[i]);
}

/// The sign, the count of digits before the point, then the digits padded to a fixed width.
void put_number(std::string& out, Decimal number) {
  if (number.mantissa() == 0) return out.push_back(zero);
  const bool is_negative = number.mantissa() < 0;
  out.push_back(is_negative ? negative : positive);
  const std::size_t first = out.size();
  const Int128 magnitude = is_negative ? -number.mantissa() : number.mantissa();
  const auto digits = std::ranges::upper_bound(wide_powers, magnitude) - wide_powers.begin();
  const Int128 padded = magnitude * wide_powers[wide_powers.size() - digits];
  put_ordered(out, static_cast<std::int32_t>(digits - number.scale()));
  put_ordered(out, static_cast<std::uint64_t>(padded >> 64));
  put_ordered(out, static_cast<std::uint64_t>(padded));
  if (is_negative) invert_from(first, out);
}

}  // namespace

void put_sort_key(std::string& out, Cell cell, const TextPool& texts, bool descending) {
  if (!has_value(cell, texts)) return out.push_back(blank);
  const std::size_t first = out.size();
  if (const auto number = number_of(cell, texts)) {
    put_number(out, *number);
  } else {
    out.push_back(text);
    for (const char c : texts.entry(cell)) {
      out += c;
      if (c == '\0') out += '\1';
    }
    out.append(2, '\0');
  }
  if (descending) invert_from(first, out);
}

void put_sort_key(std::string& out, Time time, bool descending) {
  if (time == no_time) return out.push_back(blank);
  out.push_back(zero);
  put_ordered(out, descending ? -time.key() : time.key());
}

}  // namespace hymet
