#include "catalog/station_degrees.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <vector>

namespace hymet {
namespace {

constexpr Decimal sixty(60, 0);
constexpr Decimal hundred(100, 0);
constexpr Decimal hundredth(1, 2);

Decimal magnitude(Decimal number) { return number < Decimal() ? -number : number; }

/// `number` must not be negative.
Decimal whole_part(Decimal number) {
  const Decimal rounded = number.divided_by(1, 0);
  return rounded > number ? rounded - Decimal(1, 0) : rounded;
}

/// Degrees, and perhaps minutes and seconds.
std::optional<Decimal> sum_of(const std::vector<Decimal>& parts) {
  if (parts.empty() || parts.size() > 3) return std::nullopt;
  Decimal sum = parts[0];
  for (std::size_t i = 1; i < parts.size(); ++i) {
    if (parts[i] >= sixty || parts[i - 1] != whole_part(parts[i - 1])) return std::nullopt;
    sum = sum * sixty + parts[i];
  }
  return parts.size() == 1 ? sum : sum.divided_by(parts.size() == 2 ? 60 : 3600, 6);
}

std::vector<Decimal> parts_of(Decimal number, Notation notation) {
  if (notation == Notation::decimal) return {number};
  if (notation == Notation::point_minutes) number = number * hundred * hundred;
  std::vector<Decimal> parts;
  for (int left = notation == Notation::minutes ? 1 : 2; left > 0; --left) {
    const Decimal larger = whole_part(number * hundredth);
    parts.insert(parts.begin(), number - larger * hundred);
    number = larger;
  }
  parts.insert(parts.begin(), number);
  return parts;
}

/// The numbers between the signs for degrees, minutes and seconds; none if there is other text.
std::vector<Decimal> marked_parts(std::string text) {
  for (const std::string_view mark :
       {"°", "º", "′", "″", "’", "”", "'", "\"", ":", "度", "分", "秒"}) {
    for (auto at = text.find(mark); at != std::string::npos; at = text.find(mark, at)) {
      text.replace(at, mark.size(), 1, ' ');
    }
  }
  std::vector<Decimal> parts;
  for (const std::string_view part : split(text, ' ')) {
    if (part.empty()) continue;
    const std::optional<Decimal> number = Decimal::parse(part);
    if (!number || part.starts_with('-')) return {};
    parts.push_back(*number);
  }
  return parts;
}

/// Removes a sign or a hemisphere's letter, and returns whether it meant south or west.
bool take_sign(std::string& text, Attribute coordinate) {
  const std::string_view letters = coordinate == Attribute::latitude ? "ns" : "ew";
  char sign = '+';
  if (text.starts_with('-') || text.starts_with(letters[0]) || text.starts_with(letters[1])) {
    sign = text.front();
    text.erase(0, 1);
  } else if (text.ends_with(letters[0]) || text.ends_with(letters[1])) {
    sign = text.back();
    text.pop_back();
  }
  return sign == '-' || sign == letters[1];
}

}  // namespace

std::optional<Decimal> parse_degrees(std::string_view text, Attribute coordinate,
                                     Notation notation) {
  constexpr std::size_t longest = 64;
  if (text.size() > longest) return std::nullopt;
  std::string rest = lower_case(text);
  const bool is_negative = take_sign(rest, coordinate);
  std::vector<Decimal> parts = marked_parts(rest);
  if (parts.size() == 1 && Decimal::parse(trimmed(rest))) parts = parts_of(parts[0], notation);
  std::optional<Decimal> degrees = sum_of(parts);
  if (degrees && is_negative) degrees = -*degrees;
  return degrees && is_plausible(coordinate, *degrees) ? degrees : std::nullopt;
}

bool has_seconds(std::string_view text, Attribute coordinate) {
  const std::optional<Decimal> number = Decimal::parse(text);
  const auto digits = std::ranges::count_if(text.substr(0, text.find('.')), is_digit);
  return number && (digits > (coordinate == Attribute::latitude ? 4 : 5) ||
                    !is_plausible(coordinate, magnitude(*number) * hundredth));
}

bool suggests_point_minutes(std::span<const Decimal> latitudes,
                            std::span<const Decimal> longitudes) {
  constexpr std::size_t telling_count = 20;  // 0.6 to this power is one chance in 27,000
  std::set<Decimal> fractions;
  bool is_spread = false;
  for (const std::span<const Decimal> numbers : {latitudes, longitudes}) {
    std::set<Decimal> degrees;
    for (const Decimal number : numbers) {
      const Decimal whole = whole_part(magnitude(number));
      const Decimal hundredths = (magnitude(number) - whole) * hundred;
      if (hundredths >= sixty) return false;
      degrees.insert(whole);
      fractions.insert(whole_part(hundredths));
    }
    is_spread = is_spread || degrees.size() >= 3;
  }
  return is_spread && fractions.size() >= telling_count;
}

}  // namespace hymet
