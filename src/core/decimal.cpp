#include "core/decimal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

namespace hymet {
namespace {

constexpr int max_digits = 37;
constexpr int max_exponent = 400;
// A mantissa below this takes one more digit, and two such mantissas still add without overflow.
constexpr Int128 room_for_a_digit = Int128{powers_of_ten[18]} * powers_of_ten[18];

Int128 magnitude(Int128 value) { return value < 0 ? -value : value; }

Decimal coarser(Decimal value) { return {value.mantissa() / 10, value.scale() - 1}; }

/// Raises the scale towards `scale` as far as the mantissa has room.
Decimal finer(Decimal value, int scale) {
  while (value.scale() < scale && magnitude(value.mantissa()) < room_for_a_digit) {
    value = {value.mantissa() * 10, value.scale() + 1};
  }
  return value;
}

bool all_digits(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

/// The value digits / 10^scale. The digits have no leading or trailing zero; zero has none.
struct Digits {
  bool negative;
  std::string digits;
  int scale;

  Digits(bool is_negative, std::string all, int all_scale)
      : negative(is_negative), digits(std::move(all)), scale(all_scale) {
    for (; digits.ends_with('0'); --scale) digits.pop_back();
    digits.erase(0, digits.find_first_not_of('0'));
  }

  std::string spelling() const {
    if (digits.empty()) return "0";
    const auto length = static_cast<int>(digits.size());
    std::string text = digits;
    if (scale <= 0) {
      text.append(-scale, '0');
    } else {
      text.insert(0, std::max(0, scale + 1 - length), '0');
      text.insert(text.size() - scale, 1, '.');
    }
    return negative ? '-' + text : text;
  }
};

std::optional<Digits> read_digits(std::string_view text) {
  const bool negative = take_sign(text);
  int exponent = 0;
  if (const auto mark = text.find_first_of("eE"); mark != std::string_view::npos) {
    std::string_view written = text.substr(mark + 1);
    const bool below_one = take_sign(written);
    if (written.empty() || written.size() > 3 || !all_digits(written)) return std::nullopt;
    std::from_chars(written.begin(), written.end(), exponent);
    if (exponent > max_exponent) return std::nullopt;
    if (below_one) exponent = -exponent;
    text = text.substr(0, mark);
  }
  const auto point = text.find('.');
  const std::string_view fraction = point == std::string_view::npos ? "" : text.substr(point + 1);
  std::string digits(text.substr(0, point));
  digits += fraction;
  if (digits.empty() || !all_digits(digits)) return std::nullopt;
  return Digits(negative, std::move(digits), static_cast<int>(fraction.size()) - exponent);
}

}  // namespace

std::optional<std::string> plain_spelling(std::string_view text) {
  const auto read = read_digits(text);
  return read ? std::optional(read->spelling()) : std::nullopt;
}

std::optional<Decimal> Decimal::parse(std::string_view text) {
  const auto read = read_digits(text);
  if (!read) return std::nullopt;
  if (read->digits.empty()) return Decimal();
  const std::string_view kept = std::string_view(read->digits).substr(0, max_digits);
  Int128 mantissa = 0;
  for (const char digit : kept) mantissa = mantissa * 10 + (digit - '0');
  const int dropped = static_cast<int>(read->digits.size() - kept.size());
  return finer({read->negative ? -mantissa : mantissa, read->scale - dropped}, 0);
}

Decimal Decimal::trimmed() const {
  Decimal value = finer(*this, 0);
  while (value.scale_ > 0 && value.mantissa_ % 10 == 0) value = coarser(value);
  return value;
}

Decimal Decimal::divided_by(std::int64_t divisor, int places) const {
  // Truncating to one digit more than is kept loses nothing that rounding half away needs.
  const Decimal dividend = finer(*this, places + 1);
  Decimal quotient(dividend.mantissa_ / divisor, dividend.scale_);
  if (quotient.scale_ <= places) return quotient;
  while (quotient.scale_ > places + 1) quotient = coarser(quotient);
  return coarser({quotient.mantissa_ + (mantissa_ < 0 ? -5 : 5), quotient.scale_});
}

double Decimal::to_double() const {
  return static_cast<double>(static_cast<long double>(mantissa_) / std::pow(10.0L, scale_));
}

std::string Decimal::to_string() const {
  return Digits(mantissa_ < 0, fmt::to_string(magnitude(mantissa_)), scale_).spelling();
}

Decimal operator+(Decimal a, Decimal b) {
  if (a.scale_ > b.scale_) std::swap(a, b);
  a = finer(a, b.scale_);
  while (b.scale_ > a.scale_) b = coarser(b);
  const Decimal sum(a.mantissa_ + b.mantissa_, a.scale_);
  return magnitude(sum.mantissa_) < room_for_a_digit * 10 ? sum : coarser(sum);
}

Decimal operator*(Decimal a, Decimal b) {
  Int128 product = 0;
  while (__builtin_mul_overflow(a.mantissa_, b.mantissa_, &product) ||
         magnitude(product) >= room_for_a_digit * 10) {
    Decimal& longer = magnitude(a.mantissa_) > magnitude(b.mantissa_) ? a : b;
    longer = coarser(longer);
  }
  return {product, a.scale_ + b.scale_};
}

std::strong_ordering operator<=>(const Decimal& a, const Decimal& b) {
  if (a.scale_ == b.scale_) return a.mantissa_ <=> b.mantissa_;
  const bool swapped = a.scale_ > b.scale_;
  const Decimal& fine = swapped ? a : b;
  const Decimal coarse = finer(swapped ? b : a, fine.scale_);
  // A mantissa that ran out of room has more digits before the point than the other.
  const auto order = coarse.mantissa_ <=> (coarse.scale_ == fine.scale_ ? fine.mantissa_ : 0);
  return swapped ? 0 <=> order : order;
}

}  // namespace hymet
