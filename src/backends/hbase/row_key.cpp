#include "backends/hbase/row_key.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/checksum.hpp"
#include "core/text.hpp"
#include "net/url.hpp"

namespace hymet::hbase {
namespace {

namespace chrono = std::chrono;

constexpr char separator = '_';
constexpr std::size_t date_width = 8;
constexpr std::size_t clock_width = 12;
/// Fills a date's time of day. It sorts before `0`, as a date does before its midnight.
constexpr char no_clock = '-';
/// A zone's offset can carry a time just outside the years 0 to 9999. These sort as they should.
constexpr std::string_view year_before_first = "-001";
constexpr std::string_view year_after_last = ":000";
/// What follows the time is replaced by a hash if it is longer.
constexpr std::size_t longest_ending = 100;

void append_escaped(std::string& key, std::string_view text) {
  for (const char c : text) {
    if (c == separator || c == '%' || static_cast<unsigned char>(c) <= ' ') {
      key.append("%").append(to_hex({&c, 1}));
    } else {
      key += c;
    }
  }
}

void append_digits(std::string& key, std::int64_t number, std::size_t width) {
  key.resize(key.size() + width);
  for (auto digit = key.rbegin(); width-- > 0; ++digit, number /= 10)
    *digit = static_cast<char>('0' + number % 10);
}

std::string station_and_time(std::string_view station, Time time) {
  std::string key = station_prefix(station);
  const std::int64_t day = floor_divide(time.micros(), micros_per_day);
  const chrono::year_month_day date{chrono::sys_days(chrono::days(day))};
  const int year = static_cast<int>(date.year());
  if (year < 0 || year > 9999) {
    key += year < 0 ? year_before_first : year_after_last;
  } else {
    append_digits(key, year, 4);
  }
  append_digits(key, static_cast<unsigned>(date.month()), 2);
  append_digits(key, static_cast<unsigned>(date.day()), 2);
  if (time.is_date()) return key.append(clock_width, no_clock);
  const Micros clock = time.micros() - day * micros_per_day;
  append_digits(key, clock / micros_per_hour, 2);
  append_digits(key, clock % micros_per_hour / micros_per_minute, 2);
  append_digits(key, clock % micros_per_minute, 8);
  return key;
}

std::string with_ending(std::string key, std::string_view ending) {
  key += separator;
  if (ending.size() <= longest_ending) return key.append(ending);
  return key.append("%%").append(to_hex(digest_of(ending)));
}

/// Between the instants of a day there are bounds that look like dates, and are no row's time.
bool is_between_instants(Time bound) {
  return bound.is_date() && bound.micros() % micros_per_day != 0;
}

}  // namespace

std::string station_prefix(std::string_view station) {
  constexpr std::size_t usual_key_bytes = 64;
  std::string key;
  key.reserve(usual_key_bytes);
  append_escaped(key, station);
  key += separator;
  return key;
}

std::vector<std::string> region_starts(std::vector<std::string> stations,
                                       std::size_t most_regions) {
  constexpr std::size_t least_stations = 64;
  for (std::string& station : stations) station = station_prefix(station);
  std::ranges::sort(stations);
  const std::size_t regions = std::min(most_regions, stations.size() / least_stations);
  std::vector<std::string> starts;
  for (std::size_t region = 1; region < regions; ++region)
    starts.push_back(stations[region * stations.size() / regions]);
  return starts;
}

std::string row_key(std::string_view station, Time time, std::string_view code) {
  std::string ending;
  append_escaped(ending, code);
  return with_ending(station_and_time(station, time), ending);
}

std::string row_key(std::string_view station, const Batch& rows, std::size_t row,
                    std::string_view code) {
  std::string ending;
  append_escaped(ending, code);
  ColumnId written = presence_column;
  for (const Column& column : rows.columns) {
    if (column.id >= element_column(0)) break;
    const Cell cell = column.cells[row];
    if (!is_key(column.id) || cell.is_absent()) continue;
    ending.append(column.id - std::exchange(written, column.id), separator);
    if (cell.tag() == Cell::text) ending += '\'';
    append_escaped(ending, value_text(cell, rows.texts));
  }
  return with_ending(station_and_time(station, rows.times[row]), ending);
}

KeyRange row_keys(std::string_view station, TimeRange times) {
  const Time first = is_between_instants(times.first) ? times.first.next() : times.first;
  const Time last = is_between_instants(times.last) ? times.last.previous() : times.last;
  return {station_and_time(station, first), station_and_time(station, last) + char{separator + 1}};
}

std::string station_of(std::string_view key) {
  return percent_decoded(key.substr(0, key.find(separator)));
}

Time time_of(std::string_view key) {
  const std::string_view text = key.substr(key.find(separator) + 1, date_width + clock_width);
  const auto number = [&](std::size_t first, std::size_t width) {
    const auto count = text.size() == date_width + clock_width
                           ? parse_count(text.substr(first, width))
                           : std::nullopt;
    if (!count) throw_damaged(fmt::format("the row key {} in HBase has no time", in_quotes(key)));
    return static_cast<int>(*count);
  };
  const int year = text.starts_with(year_before_first) ? -1
                   : text.starts_with(year_after_last) ? 10'000
                                                       : number(0, 4);
  const std::int64_t day =
      chrono::sys_days(chrono::year(year) / number(4, 2) / number(6, 2)).time_since_epoch().count();
  if (text[date_width] == no_clock) return Time::date(day);
  return Time::instant(day * micros_per_day + number(8, 2) * micros_per_hour +
                       number(10, 2) * micros_per_minute + number(12, 8));
}

}  // namespace hymet::hbase
