#include "formats/written_time.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "core/decimal.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace hymet {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// Collects the parts of a time from the front of a text.
class PartScanner {
 public:
  explicit PartScanner(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }

  bool scan(std::string_view format) {  // NOLINT(misc-no-recursion): %F and %T, one level deep
    for (std::size_t i = 0; i < format.size(); ++i) {
      if (format.substr(i).starts_with("%H%M") && !is_number_at(format, i - 2)) {
        const bool has_seconds = format.substr(i).starts_with("%H%M%S");
        if (!clock_number(has_seconds)) return false;
        i += has_seconds ? 5 : 3;
        continue;
      }
      // With nothing between two numbers, only their full widths tell where one ends.
      is_packed_ = is_number_at(format, i - 2) || is_number_at(format, i + 2);
      const bool is_part = format[i] == '%' && i + 1 < format.size();
      if (!(is_part ? part(format[++i]) : literal(format[i]))) return false;
    }
    return true;
  }

  std::optional<WrittenTime> time() const {
    if (since_1970_) return WrittenTime{*since_1970_ + fraction_, true, 0};
    auto days =
        days_from_civil(static_cast<int>(year_), static_cast<int>(month_), static_cast<int>(day_));
    if (!days || minute_ > 59 || second_ > 59 || (afternoon_ && hour_ > 12)) return std::nullopt;
    if (day_of_year_) {
      *days += *day_of_year_ - 1;
      if (*day_of_year_ < 1 || days > days_from_civil(static_cast<int>(year_), 12, 31))
        return std::nullopt;
    }
    const Micros hour = afternoon_ ? hour_ % 12 + (*afternoon_ ? 12 : 0) : hour_;
    const Micros of_day = ((hour * 60 + minute_) * 60 + second_) * micros_per_second + fraction_;
    if (of_day > micros_per_day) return std::nullopt;
    return WrittenTime{*days * micros_per_day + of_day, has_hour_,
                       has_hour_ ? offset_ : std::nullopt};
  }

 private:
  static bool is_number_at(std::string_view format, std::size_t at) {
    return at < format.size() - 1 && format[at] == '%' &&
           std::string_view("YymdjHMS").find(format[at + 1]) != npos;
  }

  /// Loggers and spreadsheets drop the leading zeros of `0130`.
  bool clock_number(bool has_seconds) {
    is_packed_ = false;
    std::int64_t clock = 0;
    has_hour_ = number(clock, 1, has_seconds ? 6 : 4);
    if (has_seconds) second_ = std::exchange(clock, clock / 100) % 100;
    minute_ = clock % 100;
    hour_ = clock / 100;
    return has_hour_;
  }

  bool part(char letter) {  // NOLINT(misc-no-recursion)
    switch (letter) {
      case 'Y':
        return number(year_, 4, 4);
      case 'y':
        return short_year();
      case 'm':
        return number(month_, 1, 2);
      case 'b':
      case 'B':
        return month_name();
      case 'd':
      case 'e':
        return number(day_, 1, 2);
      case 'j':
        return number(day_of_year_.emplace(), 1, 3);
      case 'H':
      case 'I':
        return has_hour_ = number(hour_, 1, 2);
      case 'p':
        return (afternoon_.emplace(word("pm") || word("下午"))) || word("am") || word("上午");
      case 'M':
        return number(minute_, 1, 2);
      case 'S':
        return number(second_, 1, 2);
      case 'f':
        return fraction();
      case 'z':
        return offset();
      case 's':
        return since_1970(micros_per_second, 11);
      case 'Q':
        return since_1970(1000, 14);
      case 'F':
        return scan("%Y-%m-%d");
      case 'T':
        return scan("%H:%M:%S");
      default:
        return literal(letter);
    }
  }

  bool literal(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(c == ' ' ? std::min(rest_.find_first_not_of(' '), rest_.size()) : 1);
    return true;
  }

  bool word(std::string_view lower) {
    if (lower_case(rest_.substr(0, lower.size())) != lower) return false;
    rest_.remove_prefix(lower.size());
    return true;
  }

  bool number(std::int64_t& out, std::size_t fewest, std::size_t most) {
    std::size_t count = 0;
    for (out = 0; count < std::min(most, rest_.size()) && is_digit(rest_[count]); ++count) {
      out = out * 10 + (rest_[count] - '0');
    }
    rest_.remove_prefix(count);
    return count >= (is_packed_ && most <= 4 ? most : fewest);
  }

  bool short_year() {
    if (!number(year_, 2, 2)) return false;
    year_ += year_ >= 69 ? 1900 : 2000;  // as POSIX has it
    return true;
  }

  bool month_name() {
    constexpr std::array<std::string_view, 12> names{
        "january", "february", "march",     "april",   "may",      "june",
        "july",    "august",   "september", "october", "november", "december"};
    const auto* found = std::ranges::find_if(
        names, [&](std::string_view name) { return word(name) || word(name.substr(0, 3)); });
    month_ = found - names.begin() + 1;
    return found != names.end();
  }

  bool fraction() {
    const std::size_t before = rest_.size();
    if (!number(fraction_, 1, 6)) return false;
    fraction_ *= powers_of_ten.at(6 - (before - rest_.size()));
    while (rest_.starts_with('0')) rest_.remove_prefix(1);
    return true;
  }

  bool offset() {
    offset_ = 0;
    if (word("z") || word("utc")) return true;
    const std::size_t length = std::min(rest_.find_first_not_of("0123456789:", 1), rest_.size());
    offset_ = parse_offset(rest_.substr(0, length));
    rest_.remove_prefix(length);
    return offset_.has_value();
  }

  bool since_1970(Micros unit, std::size_t most_digits) {
    const Micros sign = literal('-') ? -1 : 1;
    std::int64_t count = 0;
    if (!number(count, 1, most_digits)) return false;
    since_1970_ = sign * count * unit;
    return true;
  }

  std::string_view rest_;
  std::int64_t year_ = 1970;
  std::int64_t month_ = 1;
  std::int64_t day_ = 1;
  std::int64_t hour_ = 0;
  std::int64_t minute_ = 0;
  std::int64_t second_ = 0;
  Micros fraction_ = 0;
  bool is_packed_ = false;
  bool has_hour_ = false;
  std::optional<std::int64_t> day_of_year_;
  std::optional<bool> afternoon_;
  std::optional<Micros> offset_;
  std::optional<Micros> since_1970_;
};

std::string without_chinese_units(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 10> units{{{"年", "-"},
                                                                                 {"月", "-"},
                                                                                 {"日", " "},
                                                                                 {"时", ":"},
                                                                                 {"分", ":"},
                                                                                 {"秒", ""},
                                                                                 {"：", ":"},
                                                                                 {"\u00A0", " "},
                                                                                 {"\u202F", " "},
                                                                                 {"\u3000", " "}}};
  std::string plain(text);
  for (const auto& [unit, mark] : units) {
    for (auto at = plain.find(unit); at != npos; at = plain.find(unit, at)) {
      plain.replace(at, unit.size(), mark);
    }
  }
  if (plain != text && (plain.ends_with(':') || plain.ends_with('-'))) plain.pop_back();
  return plain;
}

/// A date in `format`, then perhaps a time of day in any spelling.
std::optional<WrittenTime> read_with_date(std::string_view text, std::string_view format) {
  const auto date = scan_time(text, format);
  if (!date || text.empty()) return date;
  if (std::string_view(" ,T").find(text[0]) == npos) return std::nullopt;
  text = trimmed(text.substr(1));
  if (text.empty()) return date;
  auto time = parse_time(fmt::format("1970-01-01 {}", text));
  for (const std::string_view clock : {"%I:%M:%S %p", "%I:%M %p", "%I:%M%p", "%I %p", "%I%p",
                                       "%p %I:%M:%S", "%p %I:%M", "%p%I:%M:%S", "%p%I:%M"}) {
    if (time) break;
    PartScanner scanner(text);
    if (scanner.scan(clock) && scanner.rest().empty()) time = scanner.time();
  }
  if (time) time->local += date->local;
  return time;
}

/// Digits alone may just as well count seconds since 1970, or be no time at all.
bool is_doubtful(std::string_view text) {
  return std::ranges::all_of(text, is_digit) &&
         (text.size() % 2 != 0 || text < (text.size() == 10 ? "1900" : "1600") || text >= "2200");
}

}  // namespace

std::optional<WrittenTime> scan_time(std::string_view& text, std::string_view format) {
  PartScanner scanner(text);
  if (!scanner.scan(format)) return std::nullopt;
  text = scanner.rest();
  return scanner.time();
}

std::optional<WrittenTime> read_serial_time(std::string_view text) {
  constexpr double days_to_1970 = 25'569;
  constexpr double first_true_day = 61;  // Excel counts a 29 February 1900
  constexpr double days_to_2200 = 109'575;
  std::string number(text);
  std::ranges::replace(number, ',', '.');
  double days = 0;
  const char* const end = number.data() + number.size();
  if (number.empty() || !is_digit(number[0]) ||
      std::from_chars(number.data(), end, days, std::chars_format::fixed).ptr != end ||
      days >= days_to_2200 || (days >= 1 && days < first_true_day))
    return std::nullopt;
  // It takes five decimals to show a second.
  const std::size_t decimals = number.size() - std::min(number.find('.'), number.size() - 1) - 1;
  const Micros step = decimals < 5 ? micros_per_minute : micros_per_second;
  const Micros steps_per_day = micros_per_day / step;
  const double since_1970 = days < 1 ? days : days - days_to_1970;
  return WrittenTime{std::llround(since_1970 * static_cast<double>(steps_per_day)) * step,
                     days < 1 || days != std::floor(days)};
}

bool is_plainly_serial(std::string_view text) {
  const std::string_view whole = text.substr(0, text.find_first_of(".,"));
  return whole.size() == 5 && whole >= "29221" && whole < "50000" &&
         std::ranges::all_of(whole, is_digit);
}

void check_time_format(std::string_view option, std::string_view format) {
  std::string letters;
  for (auto at = format.find('%'); at != npos; at = format.find('%', at + 2)) {
    letters += at + 1 < format.size() ? format[at + 1] : '?';
  }
  if (letters.find_first_not_of("YymbBdejHIpMSfzsQFT%") != npos ||
      letters.find_first_of("YysQF") == npos) {
    throw Error(
        Fault::usage, fmt::format("--{} {} is not a time format", option, in_quotes(format)),
        "Build it from %Y %y %m %b %d %j %H %I %p %M %S %f %z, with a year, as in "
        "'%d/%m/%Y %H:%M'; or give %s for seconds since 1970, or excel for its count of days.");
  }
}

TimeReadings read_any_time(std::string_view text) {
  constexpr std::size_t longest = 80;
  if (text.size() > longest || is_doubtful(text)) return {};
  if (const auto time = parse_time(text)) return {time, time};
  const std::string plain = without_chinese_units(text);
  for (const char mark : {'/', '-'}) {
    const TimeReadings readings{read_with_date(plain, fmt::format("%d{0}%m{0}%Y", mark)),
                                read_with_date(plain, fmt::format("%m{0}%d{0}%Y", mark))};
    if (readings.day_first || readings.month_first) return readings;
  }
  for (const std::string_view format : {"%d.%m.%Y", "%Y-%m-%d", "%Y/%m/%d", "%Y-%m", "%d %b %Y",
                                        "%d-%b-%Y", "%d%b%Y", "%b %d, %Y", "%b %d %Y"}) {
    if (const auto time = read_with_date(plain, format)) return {time, time};
  }
  return {};
}

}  // namespace hymet
