// NOAA's ISD-Lite: one station's hours in UTC, as twelve whole numbers a line. Only the file's name
// gives the station.

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "formats/layouts/open.hpp"
#include "formats/layouts/reports.hpp"

namespace hymet {
namespace {

constexpr std::size_t line_length = 61;
using Words = std::array<std::string_view, 12>;

/// From a name such as `726430-14920-2015`: the USAF and WBAN numbers, and then the year.
std::optional<std::string_view> station_in_name(std::string_view name) {
  name.remove_prefix(name.rfind('/') + 1);
  const bool fits = name.size() >= 12 && parse_count(name.substr(1, 5)) && name[6] == '-' &&
                    parse_count(name.substr(7, 5)) && (name.size() == 12 || !is_digit(name[12]));
  return fits ? std::optional(name.substr(0, 12)) : std::nullopt;
}

bool is_report(std::string_view line) {
  Words words;
  const auto is_whole = [](std::string_view word) {
    return parse_count(word.substr(word.starts_with('-') ? 1 : 0)).has_value();
  };
  return split_words(line, words) == words.size() && std::ranges::all_of(words, is_whole) &&
         words[0].size() == 4;
}

/// Whether each number ends in the column that NOAA gives it.
bool is_aligned(std::string_view line) {
  line = trimmed(line);
  constexpr auto ends = std::to_array<std::size_t>({4, 7, 10, 13, 19, 25, 31, 37, 43, 49, 55});
  return line.size() == line_length && std::ranges::all_of(ends, [&](std::size_t end) {
           return is_digit(line[end - 1]) && line[end] == ' ';
         });
}

std::string decode(WrittenReport report, FieldWriter& row) {
  Words words;
  if (const std::size_t count = split_words(report.text, words); count != words.size())
    return fmt::format("the line has {}, not {}", counted(count, "number"), words.size());
  if (!report.is_ended && report.text.size() < line_length &&
      report.text.find("  ") != std::string_view::npos)
    return "the line is cut off";
  const auto& [year, month, day, hour, air, dew, pressure, direction, speed, sky, rain_1h,
               rain_6h] = words;
  const auto add = [&row](std::string_view number, std::size_t places) {
    number == "-9999" ? row.add(null_field) : row.add_scaled(number, places);
  };
  row.add_time(year, month, day, hour, "0");
  for (const std::string_view tenths : {air, dew, pressure}) add(tenths, 1);
  direction == "0" && speed == "0" ? row.copy("calm") : add(direction, 0);
  add(speed, 1);
  add(sky, 0);
  for (const std::string_view rain : {rain_1h, rain_6h})
    rain == "-1" ? row.copy("trace") : add(rain, 1);
  return {};
}

}  // namespace

std::unique_ptr<RecordReader> open_isd_lite(Lines& lines, bool is_named) {
  const auto first = lines.next();
  if (!first || !is_report(first->text)) return nullptr;
  const auto station = station_in_name(lines.source().name());
  // Twelve numbers could be anybody's.
  if (!is_named && !station && !is_aligned(first->text)) return nullptr;
  Header header{
      .format = "NOAA ISD-Lite",
      .names = {"time", "TEM", "DPT", "PRS_Sea", "WIN_D", "WIN_S", "sky_cover", "PRE_1h", "PRE_6h"},
      .implied = {{"layout", "isd-lite"}, {"input-tz", "UTC"}, {"kind", "sky_cover=code"}}};
  if (station) header.implied.emplace_back("station", *station);
  lines.seek(first->start);
  return open_reports(std::move(lines), {std::move(header), decode});
}

}  // namespace hymet
