// NOAA's Integrated Surface Data: a report a line, in UTC. The first 105 characters have fixed
// columns, and optional groups follow, each led by a name such as `AA1`.

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "formats/layouts/open.hpp"
#include "formats/layouts/reports.hpp"

namespace hymet {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t fixed_length = 105;
constexpr auto rain_periods = std::to_array<std::string_view>({"01", "03", "06", "12", "24"});

/// Counts from 1 and includes both ends, as NOAA's document does.
std::string_view chars(std::string_view text, std::size_t first, std::size_t last) {
  return text.substr(first - 1, last - first + 1);
}

bool starts_as_report(std::string_view line) {
  constexpr std::size_t through_position = 41;
  return line.size() >= through_position && parse_count(chars(line, 1, 4)) &&
         parse_count(chars(line, 11, 27)) && (line[28] == '+' || line[28] == '-') &&
         (line[34] == '+' || line[34] == '-');
}

/// A number whose every digit is 9 is missing.
void add_number(FieldWriter& row, std::string_view number, std::size_t places) {
  number.find_first_not_of("+9") == npos ? row.add(null_field) : row.add_scaled(number, places);
}

/// The `length` characters after a group's name; empty if the report has no such group.
std::string_view group(std::string_view groups, std::string_view name, std::size_t length) {
  constexpr std::size_t leading_digits = 4;
  for (auto at = groups.find(name); at != npos; at = groups.find(name, at + 1)) {
    const std::string_view data = groups.substr(at + name.size(), length);
    if (data.size() == length && parse_count(data.substr(0, leading_digits))) return data;
  }
  return {};
}

void add_rain(FieldWriter& row, std::string_view groups, bool is_special) {
  constexpr std::size_t length = 11;
  for (const std::string_view period : rain_periods) {
    std::string_view found;
    // These groups come first. A special report's amount is part of the next routine one's.
    for (auto rest = groups; !is_special && rest.starts_with("AA") && rest.size() >= length;
         rest.remove_prefix(length)) {
      if (found.empty() && chars(rest, 4, 5) == period) found = rest;
    }
    if (found.empty()) {
      row.add(blank_field);
    } else if (chars(found, 6, 10) == "00002") {
      row.copy("trace");
    } else {
      add_number(row, chars(found, 6, 9), 1);
    }
  }
}

std::string decode(WrittenReport report, FieldWriter& row) {
  std::string_view line = report.text;
  if (line.starts_with('"')) line = line.substr(1, line.rfind('"') - 1);  // by a spreadsheet
  if (!starts_as_report(line)) return fmt::format("{} is not a report", in_quotes(line));
  // Editors trim the blanks that end a remark, so only the last line has to be as long as it says.
  const std::size_t stated = fixed_length + parse_count(chars(line, 1, 4)).value_or(0);
  if (line.size() < (report.is_ended ? fixed_length : stated))
    return fmt::format("the report is cut off after {} of {} characters", line.size(), stated);

  const std::string_view type = trimmed(chars(line, 42, 46));
  row.add(chars(line, 5, 15));
  row.add_time(chars(line, 16, 19), chars(line, 20, 21), chars(line, 22, 23), chars(line, 24, 25),
               chars(line, 26, 27));
  row.add(type);
  add_number(row, chars(line, 29, 34), 3);
  add_number(row, chars(line, 35, 41), 3);
  add_number(row, chars(line, 47, 51), 0);

  const auto add_checked = [&](std::size_t first, std::size_t last, std::size_t places) {
    add_number(row, chars(line, first, last), places);
    row.add(chars(line, last + 1, last + 1));
  };
  add_checked(88, 92, 1);
  add_checked(94, 98, 1);
  add_checked(100, 104, 1);
  const char wind_type = chars(line, 65, 65)[0];
  if (chars(line, 61, 63) == "999" && (wind_type == 'C' || wind_type == 'V')) {
    row.copy(wind_type == 'C' ? "calm" : "variable");
    row.add(chars(line, 64, 64));
  } else {
    add_checked(61, 63, 0);
  }
  add_checked(66, 69, 1);
  add_checked(79, 84, 0);
  add_checked(71, 75, 0);

  const std::string_view tail = line.substr(fixed_length);
  const std::string_view groups =
      tail.starts_with("ADD") ? tail.substr(3, std::min(tail.find("REM"), tail.find("EQD")) - 3)
                              : "";
  const std::string_view pressures = group(groups, "MA1", 12);
  pressures.empty() ? row.add(blank_field) : add_number(row, chars(pressures, 7, 11), 1);
  const std::string_view gust = group(groups, "OC1", 5);
  gust.empty() ? row.add(blank_field) : add_number(row, chars(gust, 1, 4), 1);
  add_rain(row, groups, type == "FM-16");
  row.add(tail.substr(0, tail.find_last_not_of(" \t,;") + 1));
  return {};
}

}  // namespace

std::unique_ptr<RecordReader> open_isd(Lines& lines, bool /*is_named*/) {
  const auto first = lines.next();
  if (!first || !starts_as_report(first->text.substr(first->text.starts_with('"') ? 1 : 0)))
    return nullptr;
  Header header{.format = "NOAA ISD",
                .names = {"station", "time", "report_type", "Lat", "Lon", "Alti"},
                .implied = {{"layout", "isd"},
                            {"input-tz", "UTC"},
                            {"station-column", "station"},
                            {"key", "report_type"},
                            {"unit", "Lat,Lon=degree,Alti,ceiling=m"},
                            {"kind", "quality_*=code"},
                            {"type", "quality_*,additional=text"},
                            {"not-missing", "VIS:9999,ceiling:9999"}}};
  for (const std::string name : {"TEM", "DPT", "PRS_Sea", "WIN_D", "WIN_S", "VIS", "ceiling"})
    header.names.insert(header.names.end(), {name, "quality_" + name});
  header.names.insert(header.names.end(), {"PRS", "WIN_S_Inst_Max", "PRE_1h", "PRE_3h", "PRE_6h",
                                           "PRE_12h", "PRE_24h", "additional"});
  lines.seek(first->start);
  return open_reports(std::move(lines), {std::move(header), decode});
}

}  // namespace hymet
