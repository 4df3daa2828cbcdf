#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hymet {

// All of these ignore the locale.

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// Without spaces, tabs and line ends at either end.
std::string_view trimmed(std::string_view text);
/// Lowers ASCII letters only.
std::string lower_case(std::string_view text);
/// Every piece, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);
/// Reads digits and nothing else.
std::optional<std::uint64_t> parse_count(std::string_view text);

/// Users' text for a message: in single quotes, cut to a readable length, and with control
/// characters and invalid UTF-8 escaped.
std::string in_quotes(std::string_view text);

/// As in "1 row" and "2 rows".
std::string counted(std::uint64_t count, std::string_view noun);

/// Adds a line to a report. Names come from files, so they must not be able to steer a terminal.
void add_line(std::string& text, std::string_view line);

/// A text as it would be typed in a POSIX shell.
std::string shell_word(std::string_view text);

/// The remedy for an unknown name: "Did you mean 'TEM'?" if one of `known` is near, else a short
/// list of them; empty if there are none.
std::string suggest(std::string_view unknown, std::span<const std::string> known);

/// Lets an unordered map with string keys be searched by view.
struct TextHash {
  using is_transparent = void;
  std::size_t operator()(std::string_view text) const {
    return std::hash<std::string_view>{}(text);
  }
};

}  // namespace hymet
