#include "observations/ingest/column_names.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/origin.hpp"
#include "core/text.hpp"
#include "formats/written_time.hpp"

namespace hymet {
namespace {

// Each list has the plainest names first, and a space at either end.
constexpr std::string_view station_names =
    " station stationidc stationid stationsid stcd stationcode stationnumber stationno siteno "
    "siteid "
    "sitecode stid staid stnid stn wmoid climateid climateidentifier gaugeid numposte "
    "monitoringlocationid wigosstationidentifier wigosid 区站号 站号 台站号 站码 测站编码 "
    "站点编号 站点编码 "
    "站点代码 stationidd site gauge 站点 测站 站名 站点名称 stationname ";
constexpr std::string_view instant_names =
    " datetime timestamp datetimeutc timeutc utctime obstime observationtime observedat validtime "
    "tm valid datetimelocal localtime timelocal localdate aaaammjjhh "
    "messdatum 日期时间 观测时间 资料时间 数据时间 北京时间 北京时 世界时 ";
constexpr std::string_view time_names =
    " time 时间 时刻 uhrzeit hhmm hhmi hhmn hrmn hrmin hourmin hourminute 时分 hhmmss 时分秒 ";
constexpr std::string_view date_names =
    " date obsdate observationdate sampledate yyyymmdd aaaammjj datum 日期 观测日期 年月日 ";
constexpr std::string_view year_day_names = " doy dayofyear julianday jday yday 日序 ";
constexpr std::array<std::string_view, 6> part_names{" year yeardata yr yyyy 年 年份 ",
                                                     " mon month mondata mnth mo 月 月份 ",
                                                     " day daydata dy 日 ",
                                                     " hour hourdata hr hh 时 小时 时次 ",
                                                     " minute min mindata 分 分钟 ",
                                                     " second sec 秒 "};
constexpr std::string_view total_words =
    " total totals grandtotal subtotal gesamt 合计 总计 小计 汇总 ";
constexpr std::string_view summary_words =
    " sum average avg mean max maximum min minimum summe mittel 平均 平均值 均值 最大 最大值 "
    "最小 最小值 最高 最低 累计 总和 求和 ";
constexpr std::size_t hour_part = 3;
/// These tell only by their order: `mm` is two things, and `dd` elsewhere the wind's direction.
constexpr std::array<std::string_view, 5> short_part_names{" yy yyyy yr year ", " mm ", " dd ",
                                                           " hh hr ", " mm mi mn "};

/// The name as the lists have it, with a space at either end.
std::string listed_form(std::string_view name) {
  name = name.substr(0, std::min(name.find_first_of("(["), name.find("（")));
  std::string form = lower_case(name);
  std::erase_if(form, [](char c) { return (c & 0x80) == 0 && !is_letter(c) && !is_digit(c); });
  return ' ' + form + ' ';
}

std::vector<std::string> listed_forms(std::span<const std::string> names) {
  std::vector<std::string> forms(names.size());
  std::ranges::transform(names, forms.begin(), listed_form);
  return forms;
}

std::optional<std::size_t> find_listed(std::span<const std::string> forms, std::string_view list) {
  std::optional<std::size_t> best;
  std::size_t best_place = std::string_view::npos;
  for (std::size_t column = 0; column < forms.size(); ++column) {
    if (const std::size_t place = list.find(forms[column]); place < best_place) {
      best = column;
      best_place = place;
    }
  }
  return best;
}

bool has_date(std::string_view text) {
  const TimeReadings readings = read_any_time(trimmed(text));
  return readings.day_first || readings.month_first;
}

bool is_time_of_day(std::string_view text) {
  if (text.starts_with("1899-12-3")) return true;  // the first day of Access and Excel
  if (text.starts_with("0.") || text.starts_with("0,")) return true;  // a fraction of a day
  return !has_date(text) && text.size() < std::string_view("1970-01-01 00:00").size();
}

/// A date as a database writes it, with a midnight that only fills it up.
bool is_filled_date(std::string_view text) {
  const auto [day_first, month_first] = read_any_time(trimmed(text));
  const auto time = day_first ? day_first : month_first;
  return time && !time->offset && time->local % micros_per_day == 0;
}

/// The one column that `fits` takes, if there is just one.
template <class Fits>
std::optional<std::size_t> find_only(std::size_t count, Fits fits) {
  std::optional<std::size_t> found;
  for (std::size_t column = 0; column < count; ++column) {
    if (fits(column) && std::exchange(found, column)) return std::nullopt;
  }
  return found;
}

bool has_any(std::string_view form, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words,
                             [&](auto word) { return form.find(word) != std::string::npos; });
}

/// Chinese has no spaces, and puts the word that matters last.
bool mentions(std::string_view text, std::string_view list) {
  const auto is_listed = [list](std::string_view word) {
    return list.find(listed_form(word)) != std::string_view::npos;
  };
  const std::size_t two_characters = std::string_view("合计").size();
  for (const std::size_t length : {two_characters, two_characters / 2 * 3}) {
    if (text.size() > length && (text.back() & 0x80) != 0 &&
        is_listed(text.substr(text.size() - length)))
      return true;
  }
  return std::ranges::any_of(split(text, ' '), is_listed);
}

/// Adds the parts from `first` on, as far as they go.
void add_parts(std::vector<std::size_t>& columns, std::span<const std::string> forms,
               std::size_t first) {
  for (const std::string_view list : std::span(part_names).subspan(first)) {
    const auto part = find_listed(forms, list);
    if (!part) return;
    columns.push_back(*part);
  }
}

std::vector<std::size_t> find_short_parts(std::span<const std::string> forms) {
  std::vector<std::size_t> columns;
  std::size_t column = find_listed(forms, short_part_names[0]).value_or(forms.size());
  for (const std::string_view list : short_part_names) {
    if (column == forms.size() || list.find(forms[column]) == std::string_view::npos) break;
    columns.push_back(column++);
  }
  if (columns.size() < hour_part) columns.clear();
  return columns;
}

/// The last parts of the names that nested JSON gets: `code` of `site.code`.
std::vector<std::string> last_parts(std::span<const std::string> names) {
  std::vector<std::string> parts;
  for (const std::string& name : names) parts.push_back(name.substr(name.rfind('.') + 1));
  return parts;
}

std::vector<std::size_t> find_times(std::span<const std::string> names,
                                    std::span<const std::string> first_row) {
  const std::vector<std::string> forms = listed_forms(names);
  const auto time = find_listed(forms, time_names);
  if (time && !is_time_of_day(first_row[*time])) return {*time};
  if (const auto instant = find_listed(forms, instant_names)) {
    if (!is_time_of_day(first_row[*instant]) || !find_listed(forms, date_names)) return {*instant};
  }
  std::vector<std::size_t> columns;
  if (const auto date = find_listed(forms, date_names)) {
    columns.push_back(*date);
    if (first_row[*date].find(':') != std::string::npos && !is_filled_date(first_row[*date]))
      return columns;
  } else {
    add_parts(columns, forms, 0);
    if (const auto day = find_listed(forms, year_day_names); day && columns.size() == 1) {
      columns.push_back(*day);
      if (time) columns.push_back(*time);
      if (!time) add_parts(columns, forms, hour_part);
      return columns;
    }
    if (columns.size() < hour_part) {
      if (auto parts = find_short_parts(forms); !parts.empty()) columns = std::move(parts);
    }
    if (columns.size() > hour_part) return columns;
    if (columns.size() < hour_part) {
      if (time) return {*time};
      if (columns.size() == 2) return columns;
      // pandas leaves the name of its index empty.
      if (!names.empty() && names[0].empty() && has_date(first_row[0])) return {0};
      return {};
    }
  }
  if (const auto clock = time ? time : find_listed(forms, instant_names)) {
    columns.push_back(*clock);
  } else if (columns.size() == 1) {
    add_parts(columns, forms, hour_part);
  }
  return columns;
}

}  // namespace

std::optional<std::size_t> find_station_column(std::span<const std::string> names) {
  const std::vector<std::string> forms = listed_forms(names);
  auto column = find_listed(forms, station_names);
  if (!column) column = find_listed(listed_forms(last_parts(names)), station_names);
  if (column) return column;
  return find_only(forms.size(), [&](std::size_t i) {
    return has_any(forms[i], {"stationnumber ", "stationid ", "stationcode ", "stationno "});
  });
}

std::vector<std::size_t> find_time_columns(std::span<const std::string> names,
                                           std::span<const std::string> first_row) {
  std::vector<std::size_t> columns = find_times(names, first_row);
  if (columns.empty()) columns = find_times(last_parts(names), first_row);
  if (!columns.empty()) return columns;
  // A longer name, such as a logger's `Date Time, GMT-05:00`.
  const auto only = find_only(names.size(), [&](std::size_t i) {
    return has_any(listed_form(names[i]), {" datetime", " timestamp"});
  });
  return only ? std::vector{*only} : columns;
}

std::string time_format_of(std::span<const std::string> names,
                           std::span<const std::size_t> columns) {
  if (columns.size() < 2 ||
      year_day_names.find(listed_form(names[columns[1]])) == std::string::npos)
    return {};
  if (columns.size() == 3 && time_names.find(listed_form(names[columns[2]])) != std::string::npos)
    return "%Y %j %H:%M";
  return std::string("%Y %j %H %M %S").substr(0, 3 * columns.size() - 1);
}

std::optional<std::size_t> find_rank_column(std::span<const std::string> names,
                                            std::span<const std::string> first_row) {
  const std::vector<std::string> forms = listed_forms(names);
  if (const auto mark = find_listed(forms, " repcorrid correctionmark 更正报标志 更正标志 "))
    return mark;
  const auto column = find_listed(forms, " correction ");  // which may as well be an amount
  return column && parse_rank(first_row[*column]) ? column : std::nullopt;
}

std::optional<Micros> offset_in_name(std::string_view name) {
  const std::string lower = lower_case(name);
  if (has_any(lower, {"北京时", "bjt"})) return 8 * micros_per_hour;
  if (has_any(lower, {"世界时"})) return 0;
  const auto at = std::min(lower.find("utc"), lower.find("gmt"));
  if (at == std::string::npos) return std::nullopt;
  const std::string_view rest = trimmed(std::string_view(lower).substr(at + 3));
  const bool has_sign = rest.starts_with('+') || rest.starts_with('-');
  const std::string_view offset = rest.substr(0, rest.find_first_not_of("0123456789:.", 1));
  if (has_sign && offset.size() > 1) return parse_offset(offset);
  // Any other number, as in `time_utc8`, is not plain enough to go by.
  return std::ranges::any_of(rest, is_digit) ? std::nullopt : std::optional<Micros>(0);
}

bool names_part_of_time(std::string_view name) {
  const std::string form = listed_form(name);
  const auto has_it = [&](std::string_view list) { return list.find(form) != std::string::npos; };
  return std::ranges::any_of(part_names, has_it) || has_it(year_day_names);
}

bool names_summary(std::string_view text) {
  return names_total(text) || summary_words.find(listed_form(text)) != std::string_view::npos;
}

bool names_total(std::string_view text) {
  if (text.empty() || is_digit(text.back())) return false;  // as nearly every id does
  if (text.ends_with("：")) text.remove_suffix(std::string_view("：").size());
  return total_words.find(listed_form(text)) != std::string_view::npos;
}

bool mentions_total(std::string_view text) {
  return names_total(text) || mentions(text, total_words);
}

bool mentions_summary(std::string_view text) {
  return mentions_total(text) || mentions(text, summary_words);
}

std::size_t clock_digits_in_name(std::string_view name) {
  const std::string form = listed_form(name);
  const std::string lower = lower_case(name);  // with its remark, as in `Time (HHMM)`
  if (has_any(lower, {"hhmmss", "时分秒"})) return 6;
  const bool is_packed = has_any(lower, {"hhmm", "时分"}) ||
                         has_any(form, {"hhmm", "hhmi", "hhmn", "hrmn", "hrmin", "hourmin"});
  return is_packed ? 4 : 0;
}

bool names_station_or_time(std::string_view name) {
  const std::string form = listed_form(name);
  return std::ranges::any_of(std::array{station_names, instant_names, time_names, date_names,
                                        part_names[0], short_part_names[0]},
                             [&](auto list) { return list.find(form) != std::string_view::npos; });
}

}  // namespace hymet
