#include "observations/ingest/time_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "formats/written_time.hpp"
#include "observations/ingest/column_names.hpp"

namespace hymet {
namespace {

/// `2024-07-01T08:00:00`, with 0 for any digit.
constexpr std::string_view full_shape = "0000-00-00T00:00:00";

int two_digits(std::string_view text, std::size_t at) {
  return is_digit(text[at]) && is_digit(text[at + 1]) ? (text[at] - '0') * 10 + (text[at + 1] - '0')
                                                      : -10'000;
}

struct TimeOfDay {
  Micros time = 0;
  std::size_t length = 0;  ///< 0 if there is none.
};

/// `08`, `08:00` or `08:00:00` at the start of a text, where nothing or an offset follows.
TimeOfDay leading_clock(std::string_view text) {
  TimeOfDay clock;
  for (const Micros unit : {micros_per_hour, micros_per_minute, micros_per_second}) {
    const int part = clock.length + 2 <= text.size() ? two_digits(text, clock.length) : -1;
    if (part < 0 || part > (unit == micros_per_hour ? 23 : 59)) break;
    clock.time += part * unit;
    clock.length += 2;
    const char next = clock.length < text.size() ? text[clock.length] : 'Z';
    if (next == 'Z' || next == '+' || next == '-') return clock;
    if (next != ':') break;
    ++clock.length;
  }
  return {};
}

RowTime only(Time time) { return {time, time}; }

/// A database that has one type for dates and times fills a date up with midnight, and a time of
/// day with its own first day.
void drop_fillers(std::string& date, std::string_view& clock) {
  if (clock.starts_with("1899-12-3") && clock.size() > 11) clock.remove_prefix(11);
  const std::size_t colon = date.find(':');
  const std::size_t gap = colon != std::string::npos ? date.find_last_of(" T", colon) : colon;
  if (gap == std::string::npos || !is_digit(clock[0])) return;
  const std::string_view own = std::string_view(date).substr(gap + 1);
  const auto shortest = [](std::string_view text) {
    while (text.ends_with(":00")) text.remove_suffix(3);
    return text.substr(text.starts_with('0') ? 1 : 0);
  };
  if (own.find_first_not_of("0:.") == std::string_view::npos || shortest(own) == shortest(clock))
    date.resize(gap);
}

}  // namespace

TimeReader::TimeReader(const Layout& layout, const Findings& plan, bool midnights_are_dates)
    : layout_(layout),
      has_free_clock_(layout.time_format.empty() || layout.time_format == serial_format ||
                      layout.time_format.ends_with("%j %H:%M")),
      midnights_are_dates_(midnights_are_dates) {
  if (layout.time_columns.size() > 1) {
    const std::string& clock = layout.header.names[layout.time_columns.back()];
    clock_digits_ = clock_digits_in_name(clock);
    has_hour_column_ = names_part_of_time(clock);
  }
  // A layout, or a zone that the input itself states, shows that its times of day are meant.
  const auto fixes_times = [](const Options::Entry& entry) {
    return is_among(entry.first, {"layout", "input-tz"});
  };
  midnights.has_other_instants =
      !midnights_are_dates &&
      (layout.has_zone_in_name || std::ranges::any_of(layout.header.implied, fixes_times));
  findings.read_month_first =
      layout.month_first.value_or(static_cast<bool>(plan.date_order.month_first));
  const auto planned = plan.clocks.find(layout.input);
  clocks.read_as_midnight = planned != plan.clocks.end() && planned->second.has_clocks;
  if (planned == plan.clocks.end()) return;
  if (planned->second.are_bare_packed()) {
    clocks.read_bare_as = ClockFindings::BareReading::packed;
  } else if (plan.is_of_whole) {
    clocks.read_bare_as = ClockFindings::BareReading::hours;
  }
}

std::optional<RowTime> TimeReader::read(const Records& records, std::size_t row) {
  const std::uint64_t line = records.lines[row];
  const std::vector<std::size_t>& columns = layout_.time_columns;
  if (columns.empty()) return place(layout_.time, {}, line);
  const std::string_view text =
      columns.size() == 1 ? records.at(row, columns[0]) : joined(records, row);
  if (last_time_ && text == last_text_) return last_time_;

  // The quick way for a time, in any spelling, that differs from the last only in its time of day.
  if (const std::string_view last = last_text_; day_ && text.size() == last.size()) {
    const auto [at, length, start] = *day_;
    const TimeOfDay clock = leading_clock(text.substr(at));
    if (clock.length == length && text.starts_with(last.substr(0, at)) &&
        text.ends_with(last.substr(at + length))) {
      const Time time = Time::instant(start + clock.time);
      text.copy(&last_text_[at], length, at);
      last_time_ = only(time);
      return only(time);
    }
  }
  return read_anew(text, line);
}

std::optional<RowTime> TimeReader::read_anew(std::string_view text, std::uint64_t line) {
  auto written = parse_like_last(text);
  if (!written) written = parse(trimmed(text), line);
  if (written) screen_midnight(*written, text, line);
  const auto time = written ? place(*written, text, line) : std::nullopt;
  last_text_ = text;
  day_.reset();
  if (time && midnights.has_other_instants) remember_day(*written);
  last_written_ = written;
  last_time_ = time;
  return time;
}

void TimeReader::screen_midnight(WrittenTime& time, std::string_view text, std::uint64_t line) {
  if (!time.has_time_of_day || midnights.has_other_instants) return;
  if (time.offset || time.local % micros_per_day != 0 ||
      is_written_as_24(text, layout_.time_format, time.local)) {
    midnights.has_other_instants = true;
    return;
  }
  const Time day = Time::date(time.local / micros_per_day);
  midnights.seen.add(layout_.input, line, text);
  midnights.days.include({day, day});
  time.has_time_of_day = !midnights_are_dates_;
}

void TimeReader::remember_day(const WrittenTime& written) {
  if (!written.has_time_of_day || !layout_.time_format.empty()) return;
  const std::string_view text = last_text_;
  std::size_t at = text.size();
  while (at > 0 && text[at - 1] != ' ' && text[at - 1] != 'T') --at;
  const TimeOfDay clock = leading_clock(text.substr(at));
  const Micros midnight = written.local - clock.time;
  const bool is_steady = written.offset || (!layout_.rival_zone && steady_.contains(midnight) &&
                                            steady_.contains(midnight + micros_per_day));
  if (at != 0 && clock.length != 0 && is_steady)
    day_ = Day{at, clock.length, midnight - written.offset.value_or(steady_.offset)};
}

/// Joins with spaces; but without a format, numbers from the year down are joined as a time is.
std::string_view TimeReader::joined(const Records& records, std::size_t row) {
  constexpr std::string_view marks = "-- ::";
  constexpr std::size_t day_part = 2;
  const bool has_format = !layout_.time_format.empty() && layout_.time_format != serial_format;
  joined_.clear();
  std::size_t part = 0;  // how many of year, month, day, hour, minute and second are there
  for (const std::size_t column : layout_.time_columns) {
    std::string_view field = trimmed(records.at(row, column));
    if (field.ends_with(".0") && field.find(':') == std::string_view::npos &&
        field.size() <= std::string_view("20240701.0").size())
      field.remove_suffix(2);
    if (joined_.empty()) {
      if (is_serial(field)) field = respelled_date(field, records.lines[row]);
      part = field.size() == 4 ? 0 : day_part;
    } else if (!field.empty()) {
      if (has_free_clock_ && column == layout_.time_columns.back() &&
          (part == day_part || has_format))
        field = respelled_clock(field);
      if (part == day_part && !has_format) drop_fillers(joined_, field);
      const bool has_mark = !has_format && part < marks.size();
      joined_ += has_mark ? marks[part] : ' ';
      if (has_mark && field.size() == 1) joined_ += '0';
      ++part;
    } else if (column != layout_.time_columns.back()) {
      joined_ += " ?";  // so that the next part is not taken for this one
    }
    joined_ += field;
  }
  return joined_;
}

bool TimeReader::is_serial(std::string_view text) const {
  return layout_.time_format.empty() ? is_plainly_serial(text)
                                     : layout_.time_format == serial_format;
}

std::string_view TimeReader::respelled_date(std::string_view field, std::uint64_t line) {
  const auto date = read_serial_time(field);
  if (!date || date->has_time_of_day) return field;
  clocks.serials.add(layout_.input, line, field);
  const std::chrono::year_month_day day{
      std::chrono::sys_days(std::chrono::days(date->local / micros_per_day))};
  return respelled_ = fmt::format("{}-{:02}-{:02}", int(day.year()), unsigned(day.month()),
                                  unsigned(day.day()));
}

/// Gives `930`, and a spreadsheet's fraction of a day, `0.39583`, as `09:30`.
std::string_view TimeReader::respelled_clock(std::string_view field) {
  using Bare = ClockFindings::BareReading;
  if ((clocks.serials || !has_hour_column_) &&
      (field.starts_with("0.") || field.starts_with("0,"))) {
    const auto time = read_serial_time(field);
    if (!time) return field;
    const Micros seconds = time->local / micros_per_second;
    return respelled_ =
               fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  }
  if (field.size() > std::max<std::size_t>(clock_digits_, 4) ||
      !std::ranges::all_of(field, is_digit))
    return field;
  int number = 0;
  for (const char digit : field) number = number * 10 + (digit - '0');
  if (clock_digits_ == 4)
    return respelled_ = fmt::format("{:02}:{:02}", number / 100, number % 100);
  if (clock_digits_ == 6) {
    return respelled_ =
               fmt::format("{:02}:{:02}:{:02}", number / 10'000, number / 100 % 100, number % 100);
  }
  const bool may_be_hour = field.size() <= 2 && number <= 24;
  if (!may_be_hour) {
    ++(field.size() > 2 ? clocks.bare.packed : clocks.bare.minutes);
  } else if (number != 0) {
    ++clocks.bare.hours;
  }
  const bool needs_minutes = layout_.time_format.ends_with(":%M");
  if (clocks.read_bare_as == Bare::hours || (clocks.read_bare_as == Bare::either && may_be_hour)) {
    if (!needs_minutes || !may_be_hour) return field;
    number *= 100;
  }
  return respelled_ = fmt::format("{:02}:{:02}", number / 100, number % 100);
}

/// The quick way for a full time that differs from the last one only in its digits.
std::optional<WrittenTime> TimeReader::parse_like_last(std::string_view text) const {
  constexpr std::size_t length = full_shape.size();
  const std::string_view last = last_text_;
  if (!last_written_ || !layout_.time_format.empty() || text.size() < length ||
      text.size() != last.size() || text.substr(length) != last.substr(length) ||
      (text.size() > length && text[length] != 'Z' && text[length] != '+' && text[length] != '-')) {
    return std::nullopt;
  }
  for (const std::size_t at : {4, 7, 10, 13, 16}) {
    if (text[at] != last[at] || (at != 10 && text[at] != full_shape[at])) return std::nullopt;
  }
  const auto days = days_from_civil(two_digits(text, 0) * 100 + two_digits(text, 2),
                                    two_digits(text, 5), two_digits(text, 8));
  const int hour = two_digits(text, 11);
  const int minute = two_digits(text, 14);
  const int second = two_digits(text, 17);
  if (!days || (hour | minute | second) < 0 || hour > 23 || minute > 59 || second > 59)
    return std::nullopt;
  const Micros local =
      *days * micros_per_day + ((hour * 60 + minute) * 60 + second) * micros_per_second;
  return WrittenTime{local, true, last_written_->offset};
}

std::optional<WrittenTime> TimeReader::parse(std::string_view text, std::uint64_t line) {
  const auto refuse = [&](std::string_view cause, std::string remedy) {
    problem_ = {
        line,
        text.empty() ? "the time is blank" : fmt::format("the time {} {}", in_quotes(text), cause),
        std::move(remedy)};
    return std::nullopt;
  };
  if (const auto time =
          is_serial(text) && !text.starts_with('0') ? read_serial_time(text) : std::nullopt) {
    clocks.serials.add(layout_.input, line, text);
    return time;
  }
  if (const std::string& format = layout_.time_format; !format.empty()) {
    std::string_view rest = text;
    if (const auto time = scan_time(rest, format); time && rest.empty() && format != serial_format)
      return time;
    // RFC 3339 means one thing whatever the format, so a correction or an export still loads.
    const auto time = parse_time(text);
    if (time && text[4] == '-' && (time->offset || !format.starts_with("%Y-%d"))) return time;
    return refuse(fmt::format("does not fit --time-format {}", in_quotes(format)),
                  "Correct the time or the format.");
  }
  const auto [day_first, month_first] = read_any_time(text);
  if (!day_first && !month_first) {
    return refuse("cannot be read",
                  "Write times as 2024-07-01 08:00, or describe them with --time-format, as in "
                  "'%d/%m/%y %H:%M' or '%Y-%m-%d %H%M'; %s or %Q for seconds or milliseconds since "
                  "1970; excel for its count of days.");
  }
  if (!day_first || !month_first) {
    if (layout_.month_first == day_first.has_value()) {
      return refuse("does not fit --date-order",
                    day_first ? "Give --date-order dmy." : "Give --date-order mdy.");
    }
    (day_first ? findings.day_first : findings.month_first).add(layout_.input, line, text);
    return day_first ? day_first : month_first;
  }
  if (day_first->local != month_first->local && !layout_.month_first) {
    findings.doubtful.add(layout_.input, line, text);
  }
  return findings.read_month_first ? month_first : day_first;
}

std::optional<RowTime> TimeReader::place(const WrittenTime& time, std::string_view text,
                                         std::uint64_t line) {
  if (!time.offset && layout_.time_columns.size() == 1)
    (time.has_time_of_day ? clocks.has_clocks : clocks.has_dates) = true;
  if (!time.has_time_of_day && !clocks.read_as_midnight)
    return only(Time::date(floor_divide(time.local, micros_per_day)));
  if (time.offset) return only(Time::instant(time.local - *time.offset));
  has_zoneless_times = true;
  if (const auto& rival = layout_.rival_zone;
      rival && layout_.zone &&
      rival->to_utc(time.local).earlier != layout_.zone->to_utc(time.local).earlier) {
    throw BadRow{line,
                 fmt::format("the time {} has no zone: an export's would be in {}, and the "
                             "dataset's own files are in {}",
                             in_quotes(text), rival->name(), layout_.zone->name()),
                 fmt::format("Give --export or --input-tz {}.", shell_word(layout_.zone->name()))}
        .error(layout_.name);
  }
  if (steady_.contains(time.local)) return only(Time::instant(time.local - steady_.offset));

  const std::string shown = text.empty() ? "of its rows" : in_quotes(text);
  if (!layout_.zone) {
    throw BadRow{line, fmt::format("the time {} has no zone", shown),
                 "Give the dataset's zone, as in --tz Asia/Shanghai or --tz UTC; add --input-tz if "
                 "the file's times are in another.",
                 layout_.time_column_names()}
        .error(layout_.name);
  }
  const auto [earlier, later, skipped] = layout_.zone->to_utc(time.local);
  if (skipped) {
    problem_ = {line,
                fmt::format("the time {} does not exist in {}: the clocks skipped it", shown,
                            layout_.zone->name()),
                "If the file ignores summer time, give its fixed offset, as in --input-tz +01:00."};
    return std::nullopt;
  }
  const Zone::Stretch stretch = layout_.zone->stretch_at(earlier);
  steady_ = {stretch.first + 2 * micros_per_day, stretch.end - 2 * micros_per_day, stretch.offset};
  return RowTime{Time::instant(earlier), Time::instant(later)};
}

}  // namespace hymet
