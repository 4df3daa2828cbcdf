// The USGS's RDB: tab-separated text under comments, a row of names and a row of formats. A
// download of several sites has a header for each.

#include <algorithm>

#include "core/text.hpp"
#include "formats/layouts/open.hpp"
#include "formats/layouts/sections.hpp"

namespace hymet {
namespace {

constexpr std::size_t npos = std::string_view::npos;
using Pair = std::pair<std::string_view, std::string_view>;

/// By a column's name, or by the parameter code in it, as in `87925_00060_00003`.
constexpr auto units = std::to_array<Pair>({
    {"00010", "°C"},           {"00020", "°C"},    {"00025", "mmHg"},    {"00035", "mph"},
    {"00036", "degree"},       {"00045", "in"},    {"00052", "%"},       {"00054", "acre-ft"},
    {"00055", "ft/s"},         {"00060", "ft³/s"}, {"00062", "ft"},      {"00065", "ft"},
    {"00095", "µS/cm"},        {"00300", "mg/L"},  {"62614", "ft"},      {"62615", "ft"},
    {"63160", "ft"},           {"63680", "FNU"},   {"72019", "ft"},      {"72137", "ft³/s"},
    {"peak_va", "ft³/s"},      {"gage_ht", "ft"},  {"ag_gage_ht", "ft"}, {"gage_height_va", "ft"},
    {"discharge_va", "ft³/s"},
});

/// These abbreviations mean other zones elsewhere, so only this layout reads them.
constexpr auto offsets = std::to_array<Pair>({
    {"EST", "-05:00"},
    {"EDT", "-04:00"},
    {"CST", "-06:00"},
    {"CDT", "-05:00"},
    {"MST", "-07:00"},
    {"MDT", "-06:00"},
    {"PST", "-08:00"},
    {"PDT", "-07:00"},
    {"AKST", "-09:00"},
    {"AKDT", "-08:00"},
    {"HST", "-10:00"},
    {"HDT", "-09:00"},
    {"AST", "-04:00"},
    {"ADT", "-03:00"},
    {"GST", "+10:00"},
    {"SST", "-11:00"},
    {"UTC", "Z"},
    {"GMT", "Z"},
});

std::optional<std::string_view> look_up(std::span<const Pair> table, std::string_view key) {
  const auto found = std::ranges::find(table, key, &Pair::first);
  return found != table.end() ? std::optional(found->second) : std::nullopt;
}

bool is_format(std::string_view word) {
  return word.size() > 1 && std::string_view("sdnSDN").find(word.back()) != npos &&
         parse_count(word.substr(0, word.size() - 1));
}

/// Whether the line is like `5s 15s 20d 14n`. Nearly every row fails on its first characters.
bool is_format_row(std::string_view line) {
  std::array<std::string_view, 3> words;
  return !line.empty() && !is_letter(line[0]) &&
         split_words(line.substr(0, 32), words) >= words.size() &&
         std::ranges::all_of(words, is_format);
}

/// Appends to each time of day the offset that its row's zone stands for. A zone that is not known
/// is appended as it is, so that the time is refused rather than misplaced.
struct AddOffsets {
  std::size_t clock;
  std::size_t zone;

  void operator()(Records& records, std::string& texts) const {
    constexpr std::size_t longest_offset = 6;
    std::size_t bytes = Window::padding;
    for (std::size_t row = 0; row < records.size(); ++row)
      bytes += records.at(row, clock).size() + records.at(row, zone).size() + longest_offset;
    texts.resize(bytes);
    char* free = texts.data();
    std::string_view name;
    std::string_view offset;
    for (std::size_t row = 0; row < records.size(); ++row) {
      std::string_view& time = records.fields[row * records.width + clock];
      if (time.find(':') == npos) continue;
      if (records.at(row, zone) != name) {
        name = records.at(row, zone);
        offset = look_up(offsets, name).value_or(name);
      }
      char* const start = free;
      free = std::ranges::copy(time, free).out;
      free = std::ranges::copy(offset, free).out;
      time = {start, free};
    }
  }
};

void describe_element(const std::string& name, Header& header) {
  const std::vector<std::string_view> parts = split(name, '_');
  const bool is_series = parts.size() > 1 && parts[1].size() == 5 && parse_count(parts[1]);
  const std::string_view parameter = is_series ? parts[1] : name;
  const bool is_text = name.ends_with("_cd") || name.ends_with("_tm");
  header.units.emplace_back(is_text ? "" : look_up(units, parameter).value_or(""));
  const auto imply = [&](std::string option, std::string_view value) {
    header.implied.emplace_back(std::move(option), as_list_item(name) + '=' + std::string(value));
  };
  if (is_text) return imply("type", "text");
  if (is_series) imply("type", "number");  // though a river may read `Ice` all winter
  if (parameter == "00045") imply("kind", "total");
  if (parameter == "00036") imply("kind", "direction");
}

/// Implies the time's columns: `datetime`, or a pair such as `peak_dt` and `peak_tm`.
Sections::Amend describe_time(const std::vector<std::string>& names, Header& header) {
  const auto place_of = [&](auto test) {
    return static_cast<std::size_t>(std::ranges::find_if(names, test) - names.begin());
  };
  const std::size_t date =
      place_of([](auto& name) { return name == "datetime" || name.ends_with("_dt"); });
  if (date == names.size()) return {};
  const std::string clock_name = names[date].substr(0, names[date].size() - 2) + "tm";
  const std::size_t clock = place_of([&](auto& name) { return name == clock_name; });
  const bool has_clock = clock != names.size();
  header.implied.emplace_back(
      "time-column", as_list_item(names[date]) + (has_clock ? ',' + as_list_item(clock_name) : ""));
  const std::size_t zone = place_of(
      [](auto& name) { return name.ends_with("tz_cd") || name.ends_with("time_datum_cd"); });
  if (zone == names.size()) return {};
  return AddOffsets{has_clock ? clock : date, zone};
}

/// The separator, if one of the first few lines is a row of formats.
std::optional<char> find_separator(Lines& lines) {
  constexpr int most_lines = 5;
  for (int count = 0; count < most_lines; ++count) {
    const auto line = lines.next();
    if (!line) break;
    if (count == 0 || !is_format_row(line->text)) continue;
    const std::size_t at = line->text.find_first_of("\t,;");
    return at != npos ? line->text[at] : ' ';
  }
  return std::nullopt;
}

}  // namespace

std::unique_ptr<RecordReader> open_rdb(Lines& lines, bool /*is_named*/) {
  const Lines::Position top = lines.position();
  const auto separator = find_separator(lines);
  if (!separator) return nullptr;
  lines.seek(top);
  Sections sections(lines, *separator);
  Header header{.format = "USGS RDB", .implied = {{"layout", "rdb"}}};
  // A line is known to hold names only once the formats follow it.
  std::optional<Lines::Position> undecided;
  std::uint64_t undecided_end = 0;
  while (const auto line = lines.has_passed_wanted() ? std::nullopt : lines.next()) {
    const Lines::Position after = lines.position();
    if (undecided && is_format_row(line->text)) {
      if (header.line == 0) header.line = undecided->line;
      lines.seek(*undecided);
      const std::vector<std::string> names = sections.fields(lines.next()->text);
      lines.seek(after);
      sections.begin(names);
      undecided.reset();
      continue;
    }
    if (undecided && header.line != 0) sections.extend(undecided_end);
    undecided = line->start;
    undecided_end = after.offset;
  }
  if (header.line == 0) return nullptr;
  if (undecided && !lines.has_passed_wanted()) sections.extend(undecided_end);
  for (const std::string& name : sections.names()) describe_element(name, header);
  Sections::Amend amend = describe_time(sections.names(), header);
  return std::move(sections).open(std::move(header), std::move(amend));
}

}  // namespace hymet
