#include "core/time_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"

namespace hymet {
namespace {

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }
  bool at_digit() const { return !rest_.empty() && is_digit(rest_[0]); }

  bool skip_one_of(std::string_view characters) {
    if (rest_.empty() || characters.find(rest_[0]) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  /// Reads from `fewest` to `most` digits; gives -1 if there are too few.
  int number(int fewest, int most) {
    int value = 0;
    int count = 0;
    for (; count < most && at_digit(); ++count) {
      value = value * 10 + (rest_[0] - '0');
      rest_.remove_prefix(1);
    }
    return count < fewest ? -1 : value;
  }

 private:
  std::string_view rest_;
};

std::optional<std::int64_t> scan_date(Scanner& in) {
  const int year = in.number(4, 4);
  const bool separated = in.skip_one_of("-/.");
  const int month = in.number(separated ? 1 : 2, 2);
  if (separated && !in.skip_one_of("-/.")) return std::nullopt;
  return days_from_civil(year, month, in.number(separated ? 1 : 2, 2));
}

std::optional<Micros> scan_time_of_day(Scanner& in) {
  const auto next_part = [&in] { return in.skip_one_of(":") || in.at_digit(); };
  // Straight after the date, one digit is more likely a slip than an hour.
  const int hour = in.number(in.skip_one_of("Tt _") ? 1 : 2, 2);
  const int minute = next_part() ? in.number(2, 2) : 0;
  const bool has_seconds = next_part();
  const int second = has_seconds ? in.number(2, 2) : 0;
  if (hour < 0 || minute < 0 || minute > 59 || second < 0 || second > 59) return std::nullopt;
  Micros time = hour * micros_per_hour + minute * micros_per_minute + second * micros_per_second;
  if (has_seconds && in.skip_one_of(".,")) {
    if (!in.at_digit()) return std::nullopt;
    for (Micros unit = micros_per_second / 10; in.at_digit(); unit /= 10) {
      const int digit = in.number(1, 1);
      if (unit == 0 && digit != 0) return std::nullopt;
      time += digit * unit;
    }
  }
  return time <= micros_per_day ? std::optional(time) : std::nullopt;
}

constexpr std::array<std::pair<std::string_view, Micros>, 8> duration_units{{
    {"d", micros_per_day},
    {"h", micros_per_hour},
    {"min", micros_per_minute},
    {"s", micros_per_second},
    {"ms", 1000},
    {"us", 1},
    {"m", micros_per_minute},
    {"w", 7 * micros_per_day},
}};

char* write_two_digits(unsigned value, char* out) {
  static constexpr auto pairs = [] {
    std::array<std::array<char, 2>, 100> table{};
    for (std::size_t i = 0; i < table.size(); ++i) {
      table[i] = {static_cast<char>('0' + i / 10), static_cast<char>('0' + i % 10)};
    }
    return table;
  }();
  std::memcpy(out, pairs[value].data(), 2);
  return out + 2;
}

[[gnu::noinline]] char* write_fraction(std::uint64_t micros, char* out) {
  out = fmt::format_to(out, ".{:06}", micros);
  while (out[-1] == '0') --out;
  return out;
}

}  // namespace

std::optional<std::int64_t> days_from_civil(int year, int month, int day) {
  if (year < 0 || year > 9999 || month < 1 || month > 12 || day < 1 || day > 31) {
    return std::nullopt;
  }
  const auto date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count();
}

std::optional<WrittenTime> parse_time(std::string_view text) {
  Scanner in(text);
  const auto days = scan_date(in);
  if (!days) return std::nullopt;
  WrittenTime time{*days * micros_per_day};
  if (in.rest().empty()) return time;
  const auto time_of_day = scan_time_of_day(in);
  if (!time_of_day) return std::nullopt;
  time.local += *time_of_day;
  time.has_time_of_day = true;
  const std::string_view zone = trimmed(in.rest());
  if (zone.empty()) return time;
  time.offset = zone == "Z" || zone == "z" || zone == "UTC" ? 0 : parse_offset(zone);
  return time.offset ? std::optional(time) : std::nullopt;
}

TimeRange parse_instants(std::string_view option, std::string_view text, const Zone& zone) {
  const auto written = parse_time(text);
  if (!written) {
    throw Error(Fault::usage, fmt::format("--{} {} is not a time", option, in_quotes(text)),
                "Write it as 2024-07-01, 2024-07-01T08:00 or 2024-07-01T08:00:00+08:00; in a URL, "
                "write + as %2B.");
  }
  if (!written->has_time_of_day) {
    return {Time::instant(zone.to_utc(written->local).earlier),
            Time::instant(zone.to_utc(written->local + micros_per_day).earlier - 1)};
  }
  const auto instants = zone.to_utc(written->local);
  if (!written->offset && instants.skipped) {
    throw Error(Fault::usage,
                fmt::format("--{} {} does not exist in {}: the clocks skipped it", option,
                            in_quotes(text), zone.name()),
                "Give a time outside the skipped hour, or add an offset.");
  }
  const Time time =
      Time::instant(written->offset ? written->local - *written->offset : instants.earlier);
  return {time, time};
}

std::optional<Micros> parse_duration(std::string_view text) {
  if (text.empty()) return std::nullopt;
  constexpr Micros longest = micros_per_day * 366 * 10'000;
  Micros total = 0;
  while (!text.empty()) {
    const auto digits = std::min(text.find_first_not_of("0123456789"), text.size());
    const auto end = std::min(text.find_first_of("0123456789", digits), text.size());
    const auto count = parse_count(text.substr(0, digits));
    const std::string_view written = text.substr(digits, end - digits);
    if (written == "M") return std::nullopt;  // a month to some, and a minute to others
    const std::string name = lower_case(written);
    const auto* unit = std::ranges::find(duration_units, name, [](auto u) { return u.first; });
    if (!count || unit == duration_units.end()) return std::nullopt;
    if (std::cmp_greater(*count, (longest - total) / unit->second)) return std::nullopt;
    total += static_cast<Micros>(*count) * unit->second;
    text.remove_prefix(end);
  }
  return total;
}

std::string format_duration(Micros duration) {
  const auto* unit =
      std::ranges::find_if(duration_units, [&](auto u) { return duration % u.second == 0; });
  return fmt::format("{}{}", duration / unit->second, unit->first);
}

void TimeWriter::enter_stretch(Micros utc) {
  stretch_ = zone_.stretch_at(utc);
  // RFC 3339 has no seconds in offsets, which local mean times had. Dropping them from the offset
  // that is applied, too, keeps the instant exact.
  stretch_.offset -= stretch_.offset % micros_per_minute;
  const std::string text = stretch_.offset == 0 ? "Z" : format_offset(stretch_.offset);
  offset_length_ = text.copy(offset_text_.data(), offset_text_.size());
}

void TimeWriter::enter_day(std::int64_t day) {
  const bool is_next =
      std::exchange(day_start_, day * micros_per_day) == (day - 1) * micros_per_day;
  if (is_next) {
    constexpr unsigned shortest_month = 28;
    char* const digits = day_text_.data() + day_length_ - 2;
    const unsigned of_month = (digits[0] - '0') * 10 + (digits[1] - '0');
    if (of_month < shortest_month) {
      write_two_digits(of_month + 1, digits);
      return;
    }
  }
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(day))};
  const int year = static_cast<int>(date.year());
  char* out = day_text_.data();
  if (year >= 0 && year <= 9999) {
    out = write_two_digits(year % 100, write_two_digits(year / 100, out));
  } else {
    out = fmt::format_to(out, "{}", year);
  }
  *out++ = '-';
  out = write_two_digits(static_cast<unsigned>(date.month()), out);
  *out++ = '-';
  day_length_ = write_two_digits(static_cast<unsigned>(date.day()), out) - day_text_.data();
}

char* TimeWriter::write(Time time, char* out) {
  Micros local = time.micros();
  if (!time.is_date()) {
    if (!stretch_.contains(local)) enter_stretch(local);
    local += stretch_.offset;
  }
  if (local < day_start_ || local >= day_start_ + micros_per_day) {
    enter_day(floor_divide(local, micros_per_day));
  }
  std::memcpy(out, day_text_.data(), day_text_.size());
  out += day_length_;
  if (time.is_date()) return out;

  const auto of_day = static_cast<std::uint64_t>(local - day_start_);
  const auto seconds = static_cast<unsigned>(of_day / micros_per_second);
  *out++ = 'T';
  out = write_two_digits(seconds / 3600, out);
  *out++ = ':';
  out = write_two_digits(seconds / 60 % 60, out);
  *out++ = ':';
  out = write_two_digits(seconds % 60, out);
  if (const auto fraction = of_day % micros_per_second; fraction != 0)
    out = write_fraction(fraction, out);
  std::memcpy(out, offset_text_.data(), offset_text_.size());
  return out + offset_length_;
}

std::string TimeWriter::text(Time time) {
  std::array<char, max_length> buffer{};
  return {buffer.data(), write(time, buffer.data())};
}

}  // namespace hymet
