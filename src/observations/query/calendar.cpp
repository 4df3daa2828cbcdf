#include "observations/query/calendar.hpp"

#include <fmt/core.h>

#include <array>
#include <chrono>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"

namespace hymet {
namespace {

/// Months since the start of year 0, and days since the start of the month.
struct MonthDay {
  std::int64_t month;
  std::int64_t day;
};

MonthDay month_day(std::int64_t number) {
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(number))};
  return {
      std::int64_t{static_cast<int>(date.year())} * 12 + static_cast<unsigned>(date.month()) - 1,
      static_cast<unsigned>(date.day()) - 1};
}

std::int64_t first_day_of(std::int64_t month) {
  const std::int64_t year = floor_divide(month, 12);
  const auto date =
      std::chrono::year(static_cast<int>(year)) / static_cast<int>(month - year * 12 + 1) / 1;
  return std::chrono::sys_days(date).time_since_epoch().count();
}

std::int64_t round_down(std::int64_t value, std::int64_t step) {
  return floor_divide(value, step) * step;
}

/// `1M` is a month to pandas and a minute to most other programs.
void refuse_capital_m(std::string_view option, std::string_view text) {
  if (text.size() < 2 || text.back() != 'M' || !is_digit(text[text.size() - 2])) return;
  throw Error(Fault::usage,
              fmt::format("--{} {} could be minutes or months", option, in_quotes(text)),
              "Write min for minutes, and mo for months.");
}

}  // namespace

Micros parse_length(std::string_view option, std::string_view text) {
  refuse_capital_m(option, text);
  const auto length = parse_duration(trimmed(text));
  if (length && *length > 0) return *length;
  throw Error(Fault::usage, fmt::format("--{} {} is not a duration", option, in_quotes(text)),
              "Write it as 90s, 10min, 3h, 7d or 2w.");
}

Calendar::Calendar(Zone zone, const Options& options) : zone_(std::move(zone)) {
  if (const auto label = options.choice("label", {"start", "end"})) {
    label_ = *label == 0 ? Label::start : Label::end;
  }
  if (const auto every = options.text("every")) parse_every(trimmed(*every));
  if (const auto day_end = options.text("day-ends")) parse_day_end(trimmed(*day_end));
}

void Calendar::parse_every(std::string_view text) {
  struct Named {
    std::string_view name;
    Unit unit;
    std::int64_t count;
  };
  static constexpr std::array<Named, 9> names{{{"minute", Unit::micros, micros_per_minute},
                                               {"hour", Unit::micros, micros_per_hour},
                                               {"day", Unit::days, 1},
                                               {"week", Unit::days, 7},
                                               {"dekad", Unit::dekads, 1},
                                               {"mo", Unit::months, 1},
                                               {"month", Unit::months, 1},
                                               {"y", Unit::months, 12},
                                               {"year", Unit::months, 12}}};
  constexpr std::uint64_t most = 10'000;
  refuse_capital_m("every", text);
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  std::string name = lower_case(trimmed(text.substr(digits)));
  if (name.ends_with('s')) name.pop_back();
  const std::uint64_t times = digits == 0 ? 1 : parse_count(text.substr(0, digits)).value_or(0);
  const auto* named = std::ranges::find(names, name, &Named::name);
  if (named != names.end() && times <= (named->unit == Unit::dekads ? 1 : most)) {
    unit_ = named->unit;
    count_ = named->count * static_cast<std::int64_t>(times);
  } else {
    unit_ = Unit::micros;
    count_ = parse_duration(text).value_or(0);
  }
  if (count_ == 0) {
    throw Error(Fault::usage, fmt::format("--every {} is not a window", in_quotes(text)),
                "Write it as 10min, 3h, 1d, 1w, dekad, 1mo or 1y.");
  }
  if (unit_ == Unit::micros && count_ % micros_per_day == 0) {
    unit_ = Unit::days;
    count_ /= micros_per_day;
  }
}

void Calendar::parse_day_end(std::string_view text) {
  const auto time = parse_time(fmt::format("1970-01-01T{}", text));
  if (!time || time->offset) {
    throw Error(Fault::usage, fmt::format("--day-ends {} is not a time of day", in_quotes(text)),
                "Write it as 20:00, and give its zone with --tz.");
  }
  has_day_end_ = true;
  shift_ = time->local % micros_per_day;
  if (shift_ != 0 && !labels_start()) shift_ -= micros_per_day;
}

const Zone::Stretch& Calendar::stretch_at(Micros utc) {
  if (!stretch_.contains(utc)) stretch_ = zone_.stretch_at(utc);
  return stretch_;
}

Micros Calendar::day_start(std::int64_t number) {
  const Micros local = number * micros_per_day + shift_;
  const Micros utc = local - stretch_.offset;
  // Only within a day of a change can the same clock time have come earlier.
  if (stretch_.contains(utc) && stretch_.contains(utc - micros_per_day)) return utc;
  return zone_.to_utc(local).earlier;
}

std::int64_t Calendar::day_of(Micros utc) {
  const std::int64_t number = floor_divide(utc + stretch_at(utc).offset - shift_, micros_per_day);
  // Clocks that went back over the boundary show the old day again, but the new one has begun.
  return utc >= day_start(number + 1) ? number + 1 : number;
}

TimeWindow Calendar::window_of(Time time, bool closing) {
  if (time.is_date()) return long_window(time.micros() / micros_per_day);
  const Micros utc = time.micros() - (closing ? 1 : 0);
  return has_short_windows() ? short_window(utc) : long_window(day_of(utc));
}

TimeWindow Calendar::long_window(std::int64_t number) {
  if (unit_ == Unit::days) {
    if (count_ == 1) return day(number);
    constexpr std::int64_t monday = 4;
    const std::int64_t origin = count_ % 7 == 0 ? monday : 0;
    const std::int64_t first = origin + round_down(number - origin, count_);
    return days(first, first + count_);
  }
  const MonthDay date = month_day(number);
  if (unit_ == Unit::months) {
    const std::int64_t month = round_down(date.month, count_);
    return days(first_day_of(month), first_day_of(month + count_));
  }
  const std::int64_t dekad = std::min<std::int64_t>(date.day / 10, 2);
  const std::int64_t first = number - date.day + dekad * 10;
  return days(first, dekad < 2 ? first + 10 : first_day_of(date.month + 1));
}

Micros Calendar::on_grid(Micros local) const { return shift_ + round_down(local - shift_, count_); }

/// True if the clocks land on a boundary at this change, or jump over one.
bool Calendar::change_is_boundary(Micros utc) {
  const Micros before = utc + stretch_at(utc - 1).offset;
  const Micros after = utc + stretch_at(utc).offset;
  return on_grid(after) >= std::min(before, after);
}

TimeWindow Calendar::short_window(Micros utc) {
  TimeWindow window;
  for (Micros at = utc;; at = window.start - 1) {
    const Zone::Stretch stretch = stretch_at(at);
    window.start = on_grid(at + stretch.offset) - stretch.offset;
    if (window.start >= stretch.first) break;
    window.start = stretch.first;
    if (change_is_boundary(stretch.first)) break;
  }
  for (Micros at = utc;; at = window.end) {
    const Zone::Stretch stretch = stretch_at(at);
    window.end = on_grid(at + stretch.offset) + count_ - stretch.offset;
    if (window.end < stretch.end) break;
    window.end = stretch.end;
    if (change_is_boundary(stretch.end)) break;
  }
  return window;
}

Time Calendar::label(const TimeWindow& window) const {
  if (has_short_windows()) return Time::instant(labels_start() ? window.start : window.end);
  if (label_ != Label::end) return Time::date(window.first_day);
  return Time::date(has_day_end_ ? window.end_day - 1 : window.end_day);
}

}  // namespace hymet
