#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hymet {

using Int128 = __int128;

inline constexpr std::array<std::int64_t, 19> powers_of_ten = [] {
  std::array<std::int64_t, 19> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

/// The number mantissa / 10^scale. Arithmetic is exact up to 37 significant digits, and drops
/// digits beyond them.
class Decimal {
 public:
  constexpr Decimal() = default;
  constexpr Decimal(Int128 mantissa, int scale) : mantissa_(mantissa), scale_(scale) {}

  /// Reads any spelling that plain_spelling() accepts.
  static std::optional<Decimal> parse(std::string_view text);

  constexpr Int128 mantissa() const { return mantissa_; }
  constexpr int scale() const { return scale_; }

  /// The same value with the smallest scale that is not negative.
  Decimal trimmed() const;
  /// The quotient, rounded half away from zero to `places` decimals. `divisor` must be positive.
  Decimal divided_by(std::int64_t divisor, int places) const;
  double to_double() const;
  /// Plain notation, without trailing zeros.
  std::string to_string() const;

  Decimal& operator+=(const Decimal& other) { return *this = *this + other; }
  Decimal operator-() const { return {-mantissa_, scale_}; }
  friend Decimal operator+(Decimal a, Decimal b);
  friend Decimal operator-(Decimal a, Decimal b) { return a + -b; }
  friend Decimal operator*(Decimal a, Decimal b);
  friend std::strong_ordering operator<=>(const Decimal& a, const Decimal& b);
  friend bool operator==(const Decimal& a, const Decimal& b) { return (a <=> b) == 0; }

 private:
  Int128 mantissa_ = 0;
  int scale_ = 0;
};

/// Respells a number of any length (`+012.50`, `.5`, `1e-3`) in plain notation with no needless
/// sign or zero. Gives nothing for other text, and for exponents beyond 400.
std::optional<std::string> plain_spelling(std::string_view text);

}  // namespace hymet
