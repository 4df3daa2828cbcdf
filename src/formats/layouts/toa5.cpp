// Campbell Scientific's TOA5: delimited text under four rows, which give the station and logger,
// the names, the units, and how each value was made. The logger's zone is not written.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "formats/layouts/open.hpp"
#include "formats/layouts/sections.hpp"

namespace hymet {
namespace {

/// The separator, if the line is the first of a header.
std::optional<char> separator_after_mark(std::string_view line) {
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  for (const std::string_view mark : {"\"TOA5\"", "TOA5"}) {
    if (!line.starts_with(mark)) continue;
    const std::size_t at = line.find_first_not_of(' ', mark.size());
    if (at != std::string_view::npos &&
        std::string_view(",;\t|").find(line[at]) != std::string_view::npos)
      return line[at];
  }
  return std::nullopt;
}

bool is_direction(const std::string& name, const std::string& unit) {
  const std::string lower = lower_case(name);
  const auto has = [&](std::string_view part) { return lower.find(part) != std::string::npos; };
  const std::string scale = lower_case(unit);
  return (scale.starts_with("deg") || scale == "°") &&
         (has("dir") || has("_d1_") || lower.starts_with("wd")) && !has("_sd") && !has("std") &&
         !has("sig");
}

class Toa5 {
 public:
  Toa5(Lines& lines, char separator) : lines_(lines), sections_(lines, separator) {}

  std::unique_ptr<RecordReader> open() && {
    while (const auto line = lines_.has_passed_wanted() ? std::nullopt : lines_.next()) {
      if (separator_after_mark(line->text)) {
        read_header(*line);
      } else {
        sections_.extend(lines_.position().offset);
      }
    }
    const std::vector<std::string>& names = sections_.names();
    for (const std::string& name : names) header_.units.push_back(units_[name]);
    if (std::ranges::count(names, "TIMESTAMP") != 0)
      header_.implied.emplace_back("time-column", "TIMESTAMP");
    if (!station_.empty()) header_.implied.emplace_back("station", station_);
    return std::move(sections_).open(std::move(header_));
  }

 private:
  void read_header(const Lines::Line& first) {
    std::vector<std::string> about = sections_.fields(first.text);
    about.resize(2);
    if (header_.line != 0 && about[1] != station_) {
      lines_.refuse(first.start.line,
                    fmt::format("the station {} follows the station {}", in_quotes(about[1]),
                                in_quotes(station_)),
                    "Give each station's table a file of its own.");
    }
    station_ = about[1];
    const std::vector<std::string> names = next_row(0);
    if (header_.line == 0) header_.line = lines_.position().line - 1;
    const std::vector<std::string> units = next_row(names.size());
    // A row of processing that is all blank is filler, and has been passed over.
    const Lines::Position after_units = lines_.position();
    const std::vector<std::string> processing = next_row(names.size());
    if (!processing[0].empty() && is_digit(processing[0][0])) lines_.seek(after_units);
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (!units_.try_emplace(names[i], units[i] == "RN" ? "" : units[i]).second) continue;
      const std::string item = as_list_item(names[i]);
      if (processing[i] == "Tot") header_.implied.emplace_back("kind", item + "=total");
      if (is_direction(names[i], units[i]))
        header_.implied.emplace_back("kind", item + "=direction");
    }
    sections_.begin(names);
  }

  /// Of `width` fields, unless that is 0.
  std::vector<std::string> next_row(std::size_t width) {
    const auto line = lines_.next();
    std::vector<std::string> fields =
        line && line->is_ended ? sections_.fields(line->text) : std::vector<std::string>();
    if (fields.empty()) {
      lines_.refuse(lines_.position().line - 1, "the header is cut off or damaged",
                    "A TOA5 file starts with four rows: the station, names, units and processing.");
    }
    if (width != 0) fields.resize(width);
    return fields;
  }

  Lines& lines_;
  Sections sections_;
  Header header_{.format = "Campbell TOA5",
                 .implied = {{"layout", "toa5"}, {"missing", "INF,-INF,-7999,-6999"}}};
  std::string station_;
  std::map<std::string, std::string> units_;
};

}  // namespace

std::unique_ptr<RecordReader> open_toa5(Lines& lines, bool /*is_named*/) {
  const auto first = lines.next();
  const auto separator = first ? separator_after_mark(first->text) : std::nullopt;
  if (!separator) return nullptr;
  lines.seek(first->start);
  return Toa5(lines, *separator).open();
}

}  // namespace hymet
