#include "formats/binary/xlsx/numbers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>

#include "core/decimal.hpp"
#include "core/text.hpp"
#include "core/time.hpp"

namespace hymet::xlsx {
namespace {

using Kind = NumberFormat::Kind;

std::optional<double> parse_double(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

/// The first section of a code in lower case, without its literal text, colours and conditions.
std::string directives_of(std::string_view code) {
  std::string directives;
  for (std::size_t at = 0; at < code.size() && code[at] != ';'; ++at) {
    const char c = code[at];
    if (c == '"' || c == '[') {
      const std::size_t end = std::min(code.find(c == '[' ? ']' : c, at + 1), code.size());
      const std::string inside = lower_case(code.substr(at + 1, end - at - 1));
      if (c == '[' && inside.find_first_not_of("hms") == std::string::npos) directives += "[h";
      at = end;
    } else if (c == '\\' || c == '_' || c == '*') {
      ++at;
    } else {
      directives += c;
    }
  }
  return lower_case(directives);
}

std::string clock_text(Micros time) {
  const Micros seconds = time / micros_per_second;
  std::string text =
      fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  if (const Micros rest = time % micros_per_second) text += fmt::format(".{:03}", rest / 1000);
  return text;
}

}  // namespace

NumberFormat NumberFormat::built_in(std::uint64_t id) {
  const auto within = [id](std::uint64_t first, std::uint64_t last) {
    return id >= first && id <= last;
  };
  // From 27 to 58 they are East Asia's, and from 71 Thailand's.
  if (within(9, 10)) return {Kind::percent};
  if (id == 22 || id == 77) return {Kind::date_time};
  if (id == 46 || id == 79) return {Kind::elapsed};
  if (within(18, 21) || within(32, 35) || within(45, 47) || within(55, 56) || within(75, 76))
    return {Kind::time, 0, id == 47};
  if (within(14, 17) || within(27, 36) || within(50, 58) || within(71, 74) || id == 81)
    return {Kind::date};
  return {};
}

NumberFormat NumberFormat::of_code(std::string_view code) {
  const std::string directives = directives_of(code);
  const auto has = [&](std::string_view letters) {
    return directives.find_first_of(letters) != std::string::npos;
  };
  const bool shows_fraction = directives.find(".0") != std::string::npos;
  if (has("[")) return {Kind::elapsed, 0, shows_fraction};
  if (has("hs")) return {has("yd") ? Kind::date_time : Kind::time, 0, shows_fraction};
  if (has("ydm") && !has("0#")) return {Kind::date};
  if (has("%")) return {Kind::percent};
  constexpr std::size_t most_digits = 32;
  if (directives.size() > most_digits || directives.find_first_not_of('0') != std::string::npos)
    return {};
  return {Kind::number, static_cast<std::uint8_t>(directives.size())};
}

void append_number(std::string& out, std::string_view stored, NumberFormat format, char mark) {
  constexpr std::size_t kept_digits = 15;
  const bool is_percent = format.kind == Kind::percent;
  const bool is_whole = std::ranges::all_of(stored, is_digit);
  const std::size_t start = out.size();
  if (is_whole && stored.size() < format.digits) out.append(format.digits - stored.size(), '0');
  const bool is_exact = is_whole || (stored.size() <= kept_digits && !stored.ends_with('0') &&
                                     std::ranges::none_of(stored, is_letter));
  if (const auto value = is_exact && !is_percent ? std::nullopt : parse_double(stored)) {
    const std::string rounded = fmt::format("{:.15g}", is_percent ? *value * 100 : *value);
    out += plain_spelling(rounded).value_or(rounded);
  } else {
    out += stored;
  }
  if (mark != '.') std::replace(out.begin() + std::ptrdiff_t(start), out.end(), '.', mark);
}

std::optional<std::string> time_text(std::string_view stored, NumberFormat format, bool from_1904) {
  constexpr double days_to_10000 = 2'958'466;
  const auto days = parse_double(stored);
  if (!days || !(std::abs(*days) < days_to_10000)) return std::nullopt;
  // Filling a column by adding 1/24 drifts by milliseconds, which only a finer format shows.
  const Micros step = format.shows_fraction ? 1000 : micros_per_second;
  const Micros steps_per_day = micros_per_day / step;
  const Micros time = std::llround(*days * static_cast<double>(steps_per_day)) * step;
  if (format.kind == Kind::elapsed || (format.kind == Kind::time && time <= micros_per_day))
    return time < 0 ? std::nullopt : std::optional(clock_text(time));

  const std::int64_t day = floor_divide(time, micros_per_day);
  // Day 60 is 29 February 1900, which Excel counts though it never was; day 0 is a blank's date.
  constexpr std::int64_t false_leap_day = 60;
  if (!from_1904 && (day == false_leap_day || day == 0)) return std::nullopt;
  using namespace std::chrono;
  const bool is_before_it = day > 0 && day < false_leap_day;
  const sys_days epoch = from_1904 ? 1904y / 1 / 1 : 1899y / 12 / (is_before_it ? 31 : 30);
  const year_month_day date(epoch + std::chrono::days(day));
  std::string text = fmt::format("{:04}-{:02}-{:02}", int(date.year()), unsigned(date.month()),
                                 unsigned(date.day()));
  const Micros time_of_day = time - day * micros_per_day;
  if (format.kind != Kind::date || time_of_day != 0) text += ' ' + clock_text(time_of_day);
  return text;
}

}  // namespace hymet::xlsx
