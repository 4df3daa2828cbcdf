#include "formats/written_number.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace hymet {
namespace {

std::string in_ascii(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, char>, 5> stand_ins{
      {{"\u2212", '-'}, {"\u2013", '-'}, {"\u00A0", ' '}, {"\u202F", ' '}, {"\u3000", ' '}}};
  std::string ascii;
  while (!text.empty()) {
    const auto* known =
        std::ranges::find_if(stand_ins, [&](auto s) { return text.starts_with(s.first); });
    if (known != stand_ins.end()) {
      ascii += known->second;
      text.remove_prefix(known->first.size());
    } else if (text.size() >= 3 && text.starts_with("\xEF\xBC")) {  // U+FF01 on mirror '!' on
      ascii += static_cast<char>(text[2] - '\x81' + '!');
      text.remove_prefix(3);
    } else {
      ascii += text[0];
      text.remove_prefix(1);
    }
  }
  return std::string(trimmed(ascii));
}

/// Removes the marks of `1,234,567`, or returns false if they do not part it in threes.
bool ungroup(std::string& whole, char separator) {
  const std::vector<std::string_view> groups = split(whole, separator);
  if (groups.size() == 1) return true;
  const std::string_view first = groups[0].substr(whole[0] == '-' || whole[0] == '+' ? 1 : 0);
  const auto has_three = [](std::string_view group) { return group.size() == 3; };
  if (first.empty() || first.size() > 3 || first[0] == '0' ||
      !std::all_of(groups.begin() + 1, groups.end(), has_three)) {
    return false;
  }
  std::erase(whole, separator);
  return true;
}

}  // namespace

Cell read_long_number(std::string_view field, char mark) {
  constexpr std::size_t most_digits = 17;
  const bool negative = field.starts_with('-');
  if (negative) field.remove_prefix(1);
  std::int64_t value = 0;
  std::size_t digits = 0;
  std::size_t point = field.size();
  for (std::size_t i = 0; i < field.size(); ++i) {
    if (field[i] == mark && point == field.size()) {
      point = i;
    } else if (is_digit(field[i]) && ++digits <= most_digits) {
      value = value * 10 + (field[i] - '0');
    } else {
      return {};
    }
  }
  if (digits == 0) return {};
  return Cell::number(negative ? -value : value, static_cast<int>(digits - point));
}

std::optional<std::string> respell_number(std::string_view text, char mark) {
  constexpr std::string_view starts = "0123456789+-.,";
  text = trimmed(text);
  if (text.empty() || (starts.find(text[0]) == std::string_view::npos && (text[0] & 0x80) == 0)) {
    return std::nullopt;
  }
  const std::string ascii = in_ascii(text);
  const std::size_t point = ascii.find(mark);
  std::string number = ascii.substr(0, point);
  if (!ungroup(number, mark == '.' ? ',' : '.') || !ungroup(number, ' ') ||
      number.find_first_of(".,") != std::string::npos) {
    return std::nullopt;
  }
  if (point != std::string::npos) number += '.' + ascii.substr(point + 1);
  return plain_spelling(number);
}

}  // namespace hymet
