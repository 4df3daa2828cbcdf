#include "core/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <numeric>

namespace hymet {
namespace {

/// Edits that turn one text into the other, a swap of neighbours counting as one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> two_above(b.size() + 1);
  std::vector<std::size_t> above(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replace = above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, replace});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::optional<std::uint64_t> parse_count(std::string_view text) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  return error == std::errc() && end == text.end() ? std::optional(count) : std::nullopt;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 200;
  const std::string escaped = fmt::format("{:?}", text.substr(0, longest));
  return fmt::format("'{}{}'", std::string_view(escaped).substr(1, escaped.size() - 2),
                     text.size() > longest ? "..." : "");
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void add_line(std::string& text, std::string_view line) {
  if (!text.empty()) text += '\n';
  for (const char c : line) text += static_cast<unsigned char>(c) < ' ' ? '?' : c;
}

std::string shell_word(std::string_view text) {
  const auto is_safe = [](char c) {
    return is_letter(c) || is_digit(c) || (c & 0x80) != 0 ||
           std::string_view("_-+=.,:/%@").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_safe)) return std::string(text);
  return fmt::format("'{}'", fmt::join(split(text, '\''), "'\\''"));
}

std::string suggest(std::string_view unknown, std::span<const std::string> known) {
  if (known.empty()) return {};
  constexpr std::size_t longest_compared = 128;
  const std::string wanted = lower_case(unknown.substr(0, longest_compared));
  const std::string* nearest = nullptr;
  std::size_t least = std::max<std::size_t>(2, wanted.size() / 2) + 1;
  for (const std::string& name : known) {
    const std::string lower = lower_case(std::string_view(name).substr(0, longest_compared));
    std::size_t distance = edit_distance(wanted, lower);
    if (lower.starts_with(wanted) || wanted.starts_with(lower)) {
      distance = std::min<std::size_t>(distance, 2);
    }
    if (distance < least && distance < std::max(wanted.size(), lower.size())) {
      least = distance;
      nearest = &name;
    }
  }
  if (nearest != nullptr) return fmt::format("Did you mean {}?", in_quotes(*nearest));

  constexpr std::size_t most_listed = 12;
  std::vector<std::string> listed;
  for (const std::string& name : known.first(std::min(known.size(), most_listed))) {
    listed.push_back(in_quotes(name));
  }
  return fmt::format("Choose from {}{}.", fmt::join(listed, ", "),
                     known.size() > most_listed ? " and others" : "");
}

}  // namespace hymet
