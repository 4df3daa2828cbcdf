#include "formats/delimited/sniff.hpp"

#include <algorithm>
#include <tuple>

#include "core/text.hpp"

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
    const Scanner::Row row = scanner.next(fields);
    if (row.extent == 0) continue;
    const auto kept = std::span(fields).first(std::min(row.extent, fields.size()));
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
    const Merit merit{expected, fits, separator != ' ', values == 0, expected ? fields.size() : 0};
    if (!best || merit > best->merit) best = {merit, i};
  }
  if (best) best->merit.width = rows[best->row].fields.size();
  return best;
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
    const Dialect dialect{separator, line_end};
    const std::vector<SampleRow> rows = sample_rows(head, dialect, line);
    if (rows.empty() && !named) {
      // Under the wrong separator, every row of quoted fields is broken.
      if (head.find('"') != std::string_view::npos) continue;
      return Sniffed{dialect, {std::string(format)}, head.size(), line};
    }
    const auto choice = named ? fit_names(rows, options) : choose_header(rows, separator, options);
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
    if (first < rows.size()) header.first_row = rows[first].fields;
    header.first_row.resize(header.names.size());
    if (best.has_expected_name && best.fits_rows) break;
  }
  return found;
}

}  // namespace hymet
