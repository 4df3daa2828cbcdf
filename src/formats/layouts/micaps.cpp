// MICAPS station files, each of one time: diamond 1 has surface reports, and diamond 3 one unnamed
// element. The header is a run of words, whatever its line breaks. Its title may be in any
// encoding, and is not read.

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "core/text.hpp"
#include "formats/layouts/open.hpp"
#include "formats/layouts/reports.hpp"
#include "formats/written_time.hpp"

namespace hymet {
namespace {

constexpr std::size_t place_words = 4;  // station, longitude, latitude and height
constexpr std::size_t surface_words = 24;
constexpr std::size_t most_words = 64;
using Words = std::array<std::string_view, most_words>;

// Places in a surface report.
constexpr std::size_t wind_direction = 6;
constexpr std::size_t pressure = 8;
constexpr std::size_t first_flag = 22;

std::optional<double> number_in(std::string_view word) {
  double value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  return error == std::errc() && end == word.data() + word.size() ? std::optional(value)
                                                                  : std::nullopt;
}

class HeaderWords {
 public:
  HeaderWords(Lines& lines, std::string_view first_line) : lines_(lines) { append(first_line); }

  /// Moves past the title, and reads the year, month, day and hour.
  std::string time() {
    constexpr std::size_t longest_title = 16;
    const std::size_t second_line = words_.size();
    const Lines::Position after_first = lines_.position();
    if (const auto line = lines_.next()) append(line->text);
    if (const auto found = time_at(second_line)) return *found;
    words_.resize(second_line);
    lines_.seek(after_first);
    for (std::size_t at = next_; at < longest_title; ++at) {
      require(at + 4);
      if (const auto found = time_at(at)) return *found;
    }
    refuse("the header has no year, month, day and hour");
  }

  std::string word() {
    require(next_ + 1);
    return words_[next_++];
  }

  std::uint64_t count(std::string_view what) {
    const std::string text = word();
    if (const auto value = parse_count(text)) return *value;
    refuse(fmt::format("{} stands where the header gives the number of {}", in_quotes(text), what));
  }

  void skip(std::uint64_t count) {
    for (; count > 0; --count) word();
  }

  void finish() const {
    if (next_ != words_.size())
      refuse(fmt::format("{} follows the header", in_quotes(words_[next_])));
  }

  [[noreturn]] void refuse(std::string cause) const {
    lines_.refuse(lines_.position().line - 1, std::move(cause),
                  "The file starts as MICAPS does; fetch it again, or correct its header.");
  }

 private:
  void append(std::string_view line) {
    std::vector<std::string_view> words(split_words(line, {}));
    split_words(line, words);
    words_.insert(words_.end(), words.begin(), words.end());
  }

  void require(std::size_t count) {
    while (words_.size() < count) {
      const auto line = lines_.next();
      if (!line) refuse("the header is cut off");
      append(line->text);
    }
  }

  std::optional<std::string> time_at(std::size_t at) {
    if (at + 4 > words_.size()) return std::nullopt;
    auto year = parse_count(words_[at]);
    if (!year) return std::nullopt;
    if (*year < 100) *year += *year < 50 ? 2000 : 1900;  // China's records start in 1951
    std::string text = fmt::format("{}-{:0>2}-{:0>2} {:0>2}:00", *year, words_[at + 1],
                                   words_[at + 2], words_[at + 3]);
    if (!parse_time(text)) return std::nullopt;
    next_ = at + 4;
    return text;
  }

  Lines& lines_;
  std::vector<std::string> words_;
  std::size_t next_ = 0;
};

/// What the header and the first reports say about all of them.
struct Reports {
  std::string time;
  std::string level;
  bool is_surface = false;
  std::size_t width = surface_words;
  bool has_coded_pressure = true;

  std::string operator()(WrittenReport report, FieldWriter& row) const {
    Words words;
    const std::size_t count = split_words(report.text, words);
    if (count != width && !(is_surface && count == width + 2))
      return fmt::format("the report has {}, not {}", counted(count, "value"), width);
    if (words[0].find('.') != std::string_view::npos)
      return fmt::format("{} is not a station", in_quotes(words[0]));
    row.add(words[0]);
    row.copy(time);
    for (std::size_t i = 1; i < (is_surface ? first_flag : width); ++i) {
      if (is_surface && i == pressure && has_coded_pressure) {
        add_coded_pressure(words[i], row);
      } else if (is_surface && i == wind_direction && words[i] == "0" &&
                 number_in(words[i + 1]) == 0) {
        row.copy("calm");
      } else {
        row.add(words[i]);
      }
    }
    if (!level.empty()) row.copy(level);
    if (!is_surface) return {};
    // The flags 1 and 2 announce the day's changes. Anything else there is a ship's course.
    const bool has_flags = words[first_flag] == "1" && words[first_flag + 1] == "2";
    for (const std::size_t i : {first_flag, first_flag + 1})
      row.add(has_flags ? blank_field : words[i]);
    for (std::size_t i = surface_words; i < count; ++i) row.add(words[i]);
    return {};
  }

  /// As on a chart: 139 is 1013.9 hPa, and 994 is 999.4.
  static void add_coded_pressure(std::string_view word, FieldWriter& row) {
    const auto code = number_in(word);
    if (!code || !(*code >= 0 && *code < 1000)) return row.add(word);
    const int tenths = static_cast<int>(*code);
    row.add_scaled(std::to_string(tenths + (tenths <= 600 ? 10'000 : 9000)), 1);
  }
};

/// Some programs write hPa instead of the code. The first value that fits only one of them decides.
std::optional<bool> shows_coded_pressure(std::string_view line) {
  Words words;
  const auto value =
      split_words(line, words) > pressure ? number_in(words[pressure]) : std::nullopt;
  if (!value || !(*value >= 0 && *value < 1200)) return std::nullopt;
  if (*value >= 1000 || *value != static_cast<int>(*value)) return false;
  return *value < 500 ? std::optional(true) : std::nullopt;
}

/// Finds how the reports are written, and compares their number with the header's.
void survey(Lines& lines, std::uint64_t stated, Reports& reports, ReportLayout& layout) {
  const Lines::Position start = lines.position();
  std::size_t words = 0;
  std::size_t& group = layout.lines_in_report = 0;
  for (auto line = lines.next(); line && words < reports.width; line = lines.next(), ++group)
    words += split_words(line->text, {});
  // A first report that is merely short must not make every report two lines long.
  if (group == 0 || words > reports.width + (reports.is_surface ? 2 : 0)) group = 1;

  lines.seek(start);
  std::uint64_t count = 0;
  std::optional<bool> is_coded;
  bool is_ended = true;
  for (; const auto line = lines.next(); ++count) {
    if (reports.is_surface && !is_coded && count % group == 0)
      is_coded = shows_coded_pressure(line->text);
    is_ended = line->is_ended;
  }
  reports.has_coded_pressure = is_coded.value_or(true);
  count = (count + group - 1) / group;
  const std::string mismatch =
      fmt::format("the header announces {}, but {} follow", counted(stated, "station"), count);
  // Real files often miscount, so it takes a second sign to show that one is cut off.
  if (count < stated && (count == 0 || !is_ended)) {
    lines.refuse(lines.position().line - 1, "the file is cut off: " + mismatch,
                 "Fetch it again. If it is whole, correct the number in its header.");
  }
  if (count != stated) layout.header.notes.push_back(mismatch + '.');
  lines.seek(start);
}

void describe_surface(const Reports& reports, Header& header) {
  header.names.insert(header.names.end(), {"plot_level",
                                           "CLO_Cov",
                                           "WIN_D",
                                           "WIN_S",
                                           "PRS_Sea",
                                           "PRS_Change_3h",
                                           "WEP_Past_1",
                                           "WEP_Past_2",
                                           "PRE_6h",
                                           "CLO_Form_Low",
                                           "CLO_Cov_Low",
                                           "CLO_Height_Low",
                                           "DPT",
                                           "VIS",
                                           "WEP_Now",
                                           "TEM",
                                           "CLO_Form_Mid",
                                           "CLO_Form_High",
                                           "ship_direction",
                                           "ship_speed",
                                           "TEM_Change_24h",
                                           "PRS_Change_24h"});
  header.implied.insert(header.implied.end(), {{"kind", "plot_level,CLO_Form_*,ship_*=code"},
                                               {"unit", "CLO_Height_Low=m"},
                                               {"state", "PRE_6h:0.01=trace"},
                                               {"missing", "VIS:999"},
                                               {"scale", "VIS=1000"}});
  // Beside coded pressures, some programs write changes in tenths and others in hPa.
  if (reports.has_coded_pressure) header.implied.emplace_back("unit", "PRS_Change_*=");
}

void read_values_header(HeaderWords& words, Reports& reports, Header& header) {
  const std::string level = words.word();
  words.skip(words.count("contours"));
  words.skip(2);  // smoothing, and the bold contour
  words.skip(2 * words.count("boundary points"));
  const std::uint64_t values = words.count("values for each station");
  if (values > most_words - place_words)
    words.refuse(fmt::format("a station cannot have {} values", values));
  reports.width = place_words + values;
  header.names.resize(header.names.size() + values, "value");
  // Levels of zero or less say how to draw a surface chart.
  if (const auto hectopascals = parse_count(level); hectopascals > 0U) {
    reports.level = std::to_string(*hectopascals);
    header.names.emplace_back("level");
  }
}

}  // namespace

std::unique_ptr<RecordReader> open_micaps(Lines& lines, bool /*is_named*/) {
  const auto first = lines.next();
  std::array<std::string_view, 2> start;
  if (!first || split_words(first->text.substr(0, most_words), start) < 2 ||
      lower_case(start[0]) != "diamond" || !parse_count(start[1]))
    return nullptr;
  HeaderWords words(lines, first->text);
  words.skip(1);
  const std::uint64_t kind = words.count("its kind");
  if (kind != 1 && kind != 3) {
    lines.refuse(first->start.line,
                 fmt::format("this is MICAPS diamond {}; load reads 1 and 3", kind),
                 "Archive it with `hymet files add`.");
  }
  Reports reports{.time = words.time(), .is_surface = kind == 1};
  ReportLayout layout{{.format = fmt::format("MICAPS diamond {}", kind),
                       .names = {"station", "time", "Lon", "Lat", "Alti"},
                       .implied = {{"layout", "micaps"},
                                   {"station-column", "station"},
                                   {"missing", "9999,****"},
                                   {"type", "*=number"},
                                   {"unit", "Lon,Lat=degree,Alti=m"}}}};
  if (!reports.is_surface) read_values_header(words, reports, layout.header);
  const std::uint64_t stated = words.count("stations");
  words.finish();
  survey(lines, stated, reports, layout);
  if (reports.is_surface) describe_surface(reports, layout.header);
  layout.decode = std::move(reports);
  return open_reports(std::move(lines), std::move(layout));
}

}  // namespace hymet
