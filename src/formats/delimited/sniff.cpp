#include "formats/delimited/sniff.hpp"

#include <algorithm>
#include <tuple>

#include "core/text.hpp"
#include "formats/written_time.hpp"

namespace hymet {
namespace {

constexpr std::array<std::pair<char, std::string_view>, 5> separators{{
    {',', "comma-separated text"},
    {';', "semicolon-separated text"},
    {'\t', "tab-separated text"},
    {'|', "bar-separated text"},
    {' ', "space-separated text"},
}};

struct SampleRow {
  std::uint64_t line;
  std::size_t count;
  std::vector<std::string> fields;  ///< Up to the last that is not empty.
  std::size_t end_offset;
  std::uint64_t end_line;
};

bool starts_as_number(std::string_view field) {
  const std::size_t at = field.find_first_not_of("+-.");
  return at < field.size() && is_digit(field[at]);
}

std::vector<SampleRow> sample_rows(std::string_view head, Dialect dialect, std::uint64_t line) {
  constexpr std::size_t most_rows = 200;
  Window window(head.size());
  head.copy(window.data(), head.size());
  Scanner scanner(std::move(window), dialect, line);
  std::size_t widest = 0;
  for (const std::string_view text : split(head, dialect.line_end)) {
    widest = std::max(widest, text.size() + 1);
  }
  std::vector<std::string_view> fields(std::min<std::size_t>(widest, 1U << 17));
  std::vector<SampleRow> rows;
  while (!scanner.at_end() && rows.size() < most_rows) {
    const bool has_hash = head[scanner.offset()] == '#';
    const Scanner::Row row = scanner.next(fields);
    if (row.extent == 0) continue;
    const auto kept = std::span(fields).first(std::min(row.extent, fields.size()));
    if (has_hash && (kept[0] == "#" || std::ranges::none_of(kept.subspan(1), starts_as_number)))
      continue;
    rows.push_back({row.line,
                    row.count,
                    {kept.begin(), kept.end()},
                    std::min(scanner.offset(), head.size()),
                    scanner.line()});
  }
  return rows;
}

/// Digits with no letters but those of a time: a value rather than a name.
bool is_value(std::string_view field) {
  return std::ranges::any_of(field, is_digit) &&
         field.find_first_not_of("0123456789+-.,:/ TZ") == std::string_view::npos &&
         !is_letter(field[0]);
}

template <class Measure>
std::size_t median(std::span<const SampleRow> rows, Measure measure) {
  std::vector<std::size_t> sizes;
  for (const SampleRow& row : rows) sizes.push_back(measure(row));
  std::ranges::sort(sizes);
  return sizes.empty() ? 0 : sizes[sizes.size() / 2];
}

/// How plainly a row is the header; greater is plainer.
struct Merit {
  bool has_expected_name = false;
  bool fits_rows = false;
  bool is_not_spaced = false;
  bool is_not_comment = true;
  bool is_all_names = false;
  std::size_t width = 0;

  auto operator<=>(const Merit&) const = default;
};

struct Choice {
  Merit merit;
  std::size_t row = 0;
};

std::optional<Choice> choose_header(std::span<const SampleRow> rows, char separator,
                                    const ReadOptions& options) {
  const auto later = rows.subspan(rows.size() / 2);
  const std::size_t usual_extent = median(later, [](auto& row) { return row.fields.size(); });
  const std::size_t usual_count = median(later, [](auto& row) { return row.count; });
  std::optional<Choice> best;
  bool data_has_begun = false;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::vector<std::string>& fields = rows[i].fields;
    const auto values = static_cast<std::size_t>(std::ranges::count_if(fields, is_value));
    const auto blanks = static_cast<std::size_t>(std::ranges::count(fields, ""));
    const bool fits =
        fields.size() >= usual_extent && usual_count > 1 && 2 * blanks <= fields.size();
    const bool may_be_names = fields.size() > 1 && (values == 0 || !data_has_begun);
    const bool expected = may_be_names && std::ranges::any_of(fields, options.is_expected_name);
    if (fits && !expected && values > 0) data_has_begun = true;
    if (data_has_begun && best && best->merit.has_expected_name) break;
    if (!expected && (data_has_begun || !fits || values > 0)) continue;
    const Merit merit{expected, fits,        separator != ' ',
                      true,     values == 0, expected ? fields.size() : 0};
    if (!best || merit > best->merit) best = {merit, i};
  }
  if (best) best->merit.width = rows[best->row].fields.size();
  return best;
}

/// A header that is written as a comment, as KNMI and NDBC do. It is in the comments just above a
/// row of data, has as many fields as that row, and names a station or a time.
std::optional<SampleRow> commented_header(std::string_view head, std::uint64_t line,
                                          Dialect dialect, std::span<const SampleRow> rows,
                                          const ReadOptions& options) {
  const auto data = std::ranges::find_if(rows, [](const SampleRow& row) {
    return row.count > 1 && std::ranges::any_of(row.fields, is_value) &&
           2 * std::ranges::count_if(row.fields, is_value) + std::ranges::count(row.fields, "") >=
               std::ssize(row.fields);
  });
  if (data == rows.end()) return std::nullopt;
  const std::uint64_t above = data == rows.begin() ? 0 : std::prev(data)->line;
  std::optional<SampleRow> found;
  for (const std::string_view text : split(head, dialect.line_end)) {
    if (line == data->line) break;
    if (line++ <= above || !text.starts_with('#')) continue;
    std::vector<std::string> names = fields_of(text.substr(1), dialect.separator);
    // NDBC's units follow its names, and its first unit is `yr`.
    if (found && found->line + 2 == line) continue;
    if (names.size() < data->fields.size() || names.size() > data->count ||
        std::ranges::any_of(names, is_value) ||
        std::ranges::none_of(names, options.is_expected_name))
      continue;
    const std::size_t end = text.data() + text.size() + 1 - head.data();
    found = {line - 1, names.size(), std::move(names), end, line};
  }
  return found;
}

/// Whether a field is a unit, such as `°C`, `(m/s)` or `W/m^2`.
bool is_unit(std::string_view field) {
  constexpr std::string_view units =
      " % ° °c °f ℃ c f k degc degf deg degree degrees mm cm m km ft in inch hpa kpa pa mb mbar s "
      "sec min h hr d "
      "kt kn knots mph m2 m^2 m² m3 m^3 m³ ft3 cfs w j mj kg g mg l v 度 毫米 厘米 米 秒 百帕 "
      "立方米 degree_c utc gmt ";
  return std::ranges::all_of(split(field, '/'), [&](std::string_view part) {
    return units.find(' ' + lower_case(part) + ' ') != std::string_view::npos;
  });
}

/// The units in a row that has no values; none if it is not such a row.
std::vector<std::string> units_in(const SampleRow& row, std::size_t width) {
  if (std::ranges::any_of(row.fields,
                          [](auto& field) { return !field.empty() && is_digit(field[0]); }))
    return {};
  std::vector<std::string> units(width);
  for (std::size_t i = 0; i < std::min(width, row.fields.size()); ++i) {
    std::string_view field = row.fields[i];
    if (field.size() > 2 && (field[0] == '(' || field[0] == '['))
      field = field.substr(1, field.size() - 2);
    if (is_unit(field)) units[i] = field;
  }
  return std::ranges::all_of(units, &std::string::empty) ? std::vector<std::string>() : units;
}

/// Joins a second row of names to those that span them, as merged cells do: `Wind` over `Speed`
/// and `Dir` gives `Wind_Speed` and `Wind_Dir`. Returns false if the row is no such row.
bool join_second_names(std::vector<std::string>& names, const SampleRow& row) {
  const std::vector<std::string>& below = row.fields;
  const auto is_spanned = [&](std::size_t i) { return i >= names.size() || names[i].empty(); };
  if (names.empty() || names[0].empty() || !below[0].empty() ||
      std::ranges::any_of(below, is_value))
    return false;
  bool spans = false;
  for (std::size_t i = 1; i < below.size(); ++i)
    spans |= is_spanned(i) && !below[i].empty() && !below[i - 1].empty();
  if (!spans) return false;
  names.resize(std::max(names.size(), below.size()));
  std::string above;
  for (std::size_t i = 0; i < below.size(); ++i) {
    if (!names[i].empty()) above = names[i];
    if (!below[i].empty()) names[i] = above + '_' + below[i];
  }
  return true;
}

/// Names the one field that the header lacks, where the first row shows which it is.
void name_extra_field(std::vector<std::string>& names, const SampleRow& row, std::string_view text,
                      char separator, const ReadOptions& options) {
  if (row.count != names.size() + 1) return;
  if (text.starts_with("\"1\"") && row.fields.size() == row.count) {  // R numbers its rows
    names.insert(names.begin(), "");
    return;
  }
  for (std::size_t i = 0; separator == ' ' && i + 1 < row.fields.size(); ++i) {
    if (!options.is_expected_name(names[i]) ||
        !read_any_time(row.fields[i] + ' ' + row.fields[i + 1]).day_first ||
        row.fields[i + 1].find(':') == std::string::npos)
      continue;
    // The blank between a date and its time of day has parted them. A zone in the name stays.
    const std::size_t zone = std::min(names[i].find('('), lower_case(names[i]).find("_utc"));
    names[i] = "time" + names[i].substr(std::min(zone, names[i].size()));
    names.insert(names.begin() + static_cast<std::ptrdiff_t>(i), "date");
    return;
  }
}

bool same_names(std::span<const std::string> a, std::span<const std::string> b) {
  return std::ranges::equal(a, b, {}, lower_case, lower_case);
}

/// With the names given, the separator is the one that yields as many fields.
std::optional<Choice> fit_names(std::span<const SampleRow> rows, const ReadOptions& options) {
  const std::size_t count = median(rows, [](auto& row) { return row.count; });
  const bool fits = count == options.columns.size();
  return Choice{{.has_expected_name = fits, .fits_rows = fits, .width = count}};
}

}  // namespace

std::optional<Sniffed> sniff(std::string_view head, char line_end, std::uint64_t line,
                             const ReadOptions& options) {
  const bool named = !options.columns.empty();
  std::optional<Sniffed> found;
  Merit best;
  for (const auto& [separator, format] : separators) {
    const Dialect dialect{separator, line_end, options.hash_lines != HashLines::rows};
    std::vector<SampleRow> rows = sample_rows(head, dialect, line);
    if (rows.empty() && named) rows = sample_rows(head, {separator, line_end, false}, line);
    if (rows.empty() && !named) {
      // Under the wrong separator, every row of quoted fields is broken.
      if (head.find('"') != std::string_view::npos) continue;
      return Sniffed{dialect, {std::string(format)}, head.size(), line};
    }
    auto choice = named ? fit_names(rows, options) : choose_header(rows, separator, options);
    if (!named && !(choice && choice->merit.has_expected_name && choice->merit.fits_rows)) {
      if (auto header = commented_header(head, line, dialect, rows, options)) {
        const auto place = std::ranges::upper_bound(rows, header->line, {}, &SampleRow::line);
        choice = {{true, true, separator != ' ', false, true, header->count},
                  static_cast<std::size_t>(place - rows.begin())};
        rows.insert(place, std::move(*header));
      }
    }
    if (!choice || (found && choice->merit <= best)) continue;
    best = choice->merit;
    found = {dialect, {std::string(format), 0, options.columns}, 0, line};
    Header& header = found->header;
    std::size_t first = 0;
    if (!named || (!rows.empty() && same_names(rows[0].fields, options.columns))) {
      const SampleRow& row = rows[choice->row];
      header.line = row.line;
      if (!named) header.names.assign(row.fields.begin(), row.fields.end());
      found->data_offset = row.end_offset;
      found->data_line = row.end_line;
      first = choice->row + 1;
    }
    if (!named && first < rows.size()) {
      if (join_second_names(header.names, rows[first])) {
        found->data_offset = rows[first].end_offset;
        found->data_line = rows[first++].end_line;
      } else {
        name_extra_field(header.names, rows[first],
                         head.substr(std::min(found->data_offset, head.size())), separator,
                         options);
      }
    }
    if (first != 0 && first + 1 < rows.size())
      header.units = units_in(rows[first], header.names.size());
    if (!header.units.empty()) ++first;
    if (first < rows.size()) header.first_row = rows[first].fields;
    header.first_row.resize(header.names.size());
    if (best.has_expected_name && best.fits_rows && best.is_not_comment) break;
  }
  return found;
}

bool has_shape_of_row(std::span<const std::string_view> fields, char separator,
                      std::span<const std::string> names) {
  if (fields.size() < 2 || fields.size() > names.size() || fields[1] == names[1]) return false;
  const bool is_full = fields.size() == names.size();
  const bool has_number = std::ranges::any_of(fields.subspan(1), starts_as_number);
  // Prose has a blank after the mark.
  const bool starts_as_id = fields[0].size() > 1 && fields[0][1] != ' ' && fields[0][1] != '#';
  if (separator == ' ') return is_full && has_number && starts_as_id;
  return starts_as_id ? is_full || has_number : is_full && has_number;
}

std::vector<std::string> fields_of(std::string_view line, char separator) {
  std::vector<SampleRow> rows = sample_rows(line, {separator}, 1);
  return rows.empty() ? std::vector<std::string>() : std::move(rows[0].fields);
}

}  // namespace hymet
