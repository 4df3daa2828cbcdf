#include "service/models/file_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/decimal.hpp"
#include "core/text.hpp"
#include "formats/escape.hpp"
#include "formats/read_options.hpp"
#include "formats/records.hpp"
#include "formats/written_number.hpp"
#include "service/files.hpp"
#include "service/models/builtin/value.hpp"
#include "service/models/json.hpp"

namespace hymet {
namespace {

/// Whether a header's ending is a unit. Any text in brackets is one, but a bare word may be part of
/// a name.
bool is_unit(std::string_view ending) {
  static constexpr auto units = std::to_array<std::string_view>(
      {"m",     "cm",    "mm",      "ft",    "km2",   "m3",    "1e4m3", "1e6m3", "1e8m3",
       "1e9m3", "hm3",   "km3",     "mm3",   "mcm",   "bcm",   "ft3",   "af",    "acft",
       "taf",   "m3/s",  "l/s",     "ft3/s", "cfs",   "mm/d",  "mm/h",  "kw",    "mw",
       "gw",    "1e4kw", "1e4千瓦", "千瓦",  "1e4方", "1e8方", "百万m3"});
  return std::ranges::any_of(units, [&](auto unit) { return builtin::is_same_unit(ending, unit); });
}

/// A header such as `level (m)`, `库容（亿m³）`, `库容/万m3` or `outflow_m3s`.
struct Heading {
  explicit Heading(std::string_view written) : name(trimmed(written)) {
    using Pair = std::pair<std::string_view, std::string_view>;
    for (const auto& [open, close] : {Pair{"(", ")"}, {"[", "]"}, {"（", "）"}}) {
      const std::size_t start = name.find(open);
      if (start == 0 || start == std::string::npos || !name.ends_with(close)) continue;
      unit = name.substr(start + open.size(), name.size() - start - open.size() - close.size());
      cut(start - (name[start - 1] == '/' ? 1 : 0));
      return;
    }
    for (std::size_t at = 1; at < name.size(); ++at) {
      const bool is_separator = name[at] == '_' || name[at] == '/' || name[at] == ' ';
      std::string ending = name.substr(is_separator ? at + 1 : at);
      if (!is_separator && !ending.starts_with("万") && !ending.starts_with("亿")) continue;
      std::ranges::replace(ending, '_', ' ');
      if (lower_case(ending) == "m3s" || lower_case(ending) == "m3 s") ending = "m3/s";
      if (!is_unit(ending)) continue;
      unit = std::move(ending);
      // A field may itself end so, as installed_mw does.
      if (name[at] != '_') cut(at);
      return;
    }
  }

  void cut(std::size_t size) {
    name = std::string(trimmed(std::string_view(name).substr(0, size)));
  }

  std::string name;
  std::string unit;
};

struct Row {
  std::uint64_t line;
  std::vector<std::string> cells;
};

std::optional<std::string> number_of(std::string_view cell, char mark) {
  if (mark == '.' || cell.find('.') == std::string_view::npos) {
    if (auto plain = plain_spelling(cell)) return plain;
  }
  const std::optional<std::string> respelled = respell_number(cell, mark);
  return respelled ? plain_spelling(*respelled) : std::nullopt;
}

bool is_number(std::string_view cell) { return number_of(cell, '.') || number_of(cell, ','); }

std::string as_json(std::string_view text) {
  std::string json;
  append_json_text(json, text);
  return json;
}

/// The readers' remedies name the options of `load`.
std::string remedy_for_request(const std::string& remedy) {
  if (remedy.find("--encoding") != std::string::npos)
    return R"(Give its encoding, as in {"$file": {"name": "curve.csv", "encoding": "gbk"}}.)";
  if (remedy.find("--columns") != std::string::npos)
    return R"(Give it a line that names the columns, and pass over any titles with "skip".)";
  return remedy;
}

class Sheet {
 public:
  Sheet(const Store& store, const FileTable& table)
      : table_(table), name_(table.options.required("name")) {
    std::string bytes;
    const auto stream = read_file(store, find_file(store, name_, as_of()));
    for (bool more = true; more; check_model_bytes(bytes.size(), store.config.limits, name_)) {
      more = stream->read(bytes);
    }
    try {
      read_rows(bytes, store);
    } catch (const Error& error) {
      throw Error(error.fault(), error.what(), remedy_for_request(error.remedy()));
    }
    take_unit_row();
    choose_mark();
    for (const auto& [column, value] : table.where) keep_rows(column, value);
    if (rows_.empty()) throw Error(Fault::bad_input, fmt::format("{} has no rows", name_));
  }

  std::string json() const {
    if (const auto one = table_.options.text("column")) return list(find(*one));
    std::vector<std::pair<std::string, std::size_t>> chosen;
    for (const auto& [name, column] : table_.columns)
      chosen.emplace_back(as_json(name), find(column));
    for (std::size_t i = 0; i < headings_.size() && table_.columns.empty(); ++i) {
      const std::string& name = headings_[i].name;
      const auto filters = [&](const auto& pair) { return find(pair.first) == i; };
      if (name.empty() || std::ranges::any_of(table_.where, filters)) continue;
      chosen.emplace_back(as_json(name), i);
    }
    std::vector<std::vector<std::string>> objects(table_.options.flag("rows") ? rows_.size() : 1);
    for (const auto& [name, column] : chosen) {
      if (!table_.options.flag("rows")) {
        objects[0].push_back(fmt::format("{}:{}", name, list(column)));
        continue;
      }
      const std::vector<std::string> values = cells(column);
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (values[i] == "null") continue;
        objects[i].push_back(fmt::format("{}:{}", name, with_unit(column, "value", values[i])));
      }
    }
    if (table_.wants_units && table_.columns.empty() && !table_.options.flag("rows"))
      objects[0].emplace_back(R"("$file":true)");
    std::string json;
    for (const auto& members : objects) {
      json += fmt::format("{}{{{}}}", json.empty() ? "" : ",", fmt::join(members, ","));
    }
    return table_.options.flag("rows") ? '[' + json + ']' : json;
  }

 private:
  Options as_of() const {
    const auto moment = table_.options.text("as-of");
    return moment ? Options{{"as-of", *moment}} : Options();
  }

  void read_rows(std::string_view bytes, const Store& store) {
    ReadOptions reading(table_.options, store.config.limits);
    reading.scratch = store.scratch;
    reading.is_expected_name = [this](std::string_view name) {
      return std::ranges::any_of(table_.columns, [&](const auto& pair) {
        return pair.second == name || pair.second == Heading(name).name;
      });
    };
    // With no separator to go by, the reader cannot tell a lone column's name from a title.
    std::string_view first_line = trimmed(bytes.substr(0, bytes.find('\n')));
    if (first_line.starts_with(byte_order_mark)) first_line.remove_prefix(byte_order_mark.size());
    const std::optional<std::string> wanted = table_.options.text("column");
    if (first_line.find_first_of(",;\t") == std::string_view::npos &&
        (wanted == first_line || wanted == Heading(first_line).name)) {
      reading.columns = {std::string(first_line)};
      reading.skip = 1;
    }
    const auto reader = open_records({name_, bytes}, reading);
    written_ = reader->header().names;
    for (const std::string& name : written_) headings_.emplace_back(name);
    for (std::size_t i = 0; i < reader->header().units.size(); ++i) {
      headings_[i].unit = reader->header().units[i];
    }
    Records records;
    while (const auto piece = reader->next_piece(1U << 20)) {
      while (piece->read(records)) {
        if (!records.bad.empty()) throw records.bad[0].error(name_);
        for (std::size_t row = 0; row < records.size(); ++row) {
          auto& cells = rows_.emplace_back(Row{records.lines[row]}).cells;
          for (std::size_t column = 0; column < records.width; ++column) {
            cells.emplace_back(trimmed(records.at(row, column)));
          }
        }
      }
    }
  }

  /// A first row with no number, and a word where the second has a number, gives units.
  void take_unit_row() {
    if (rows_.size() < 2 || std::ranges::any_of(rows_[0].cells, is_number)) return;
    bool has_units = false;
    for (std::size_t i = 0; i < headings_.size(); ++i) {
      const std::string& cell = rows_[0].cells[i];
      if (cell.empty() || !is_number(rows_[1].cells[i])) continue;
      const Heading bracketed("x" + cell);
      headings_[i].unit = bracketed.name == "x" ? bracketed.unit : cell;
      has_units = true;
    }
    if (has_units) rows_.erase(rows_.begin());
  }

  /// The file's own numbers settle the decimal mark, or else the request must.
  void choose_mark() {
    if (const auto given = table_.options.choice("decimal", {"point", "comma"})) {
      mark_ = *given == 0 ? '.' : ',';
      return;
    }
    std::int64_t points_over_commas = 0;
    std::optional<BadRow> doubt;
    for (const Row& row : rows_) {
      for (const std::string& cell : row.cells) {
        if (cell.find_first_of(".,") == std::string::npos) continue;
        const bool fits_point = number_of(cell, '.').has_value();
        const bool fits_comma = number_of(cell, ',').has_value();
        points_over_commas += int{fits_point} - int{fits_comma};
        if (doubt || !fits_point || !fits_comma || cell.find(',') == std::string::npos) continue;
        doubt = {row.line,
                 fmt::format("the comma in {} may mark decimals or thousands", in_quotes(cell)),
                 R"(Add "decimal": "comma" or "decimal": "point".)"};
      }
    }
    if (points_over_commas == 0 && doubt) throw doubt->error(name_);
    mark_ = points_over_commas < 0 ? ',' : '.';
  }

  std::size_t find(std::string_view name) const {
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < written_.size(); ++i) {
      if (written_[i] == name || headings_[i].name == name) found.push_back(i);
    }
    if (found.size() == 1) return found[0];
    throw Error(Fault::bad_input,
                fmt::format("{} has {} column {}", name_, found.empty() ? "no" : "more than one",
                            in_quotes(name)),
                found.empty() ? suggest(name, written_) : "");
  }

  void keep_rows(std::string_view name, const std::string& value) {
    const std::size_t column = find(name);
    std::vector<std::string> others;
    std::erase_if(rows_, [&](const Row& row) {
      const std::string& cell = row.cells[column];
      if (cell == value) return false;
      if (cell.empty()) {
        throw BadRow{row.line, fmt::format("{} is blank", in_quotes(name)),
                     "Give it on every row: merged cells are not filled in."}
            .error(name_);
      }
      if (others.empty() || others.back() != cell) others.push_back(cell);
      return true;
    });
    if (!rows_.empty()) return;
    throw Error(
        Fault::bad_input,
        fmt::format("{} has no row whose {} is {}", name_, in_quotes(name), in_quotes(value)),
        suggest(value, others));
  }

  /// Numbers if most of the column is, and else texts, as ids with a leading zero are.
  std::vector<std::string> cells(std::size_t column) const {
    std::vector<std::string> values;
    std::int64_t numbers_over_words = 0;
    const Row* word = nullptr;
    bool has_id = false;
    for (const Row& row : rows_) {
      const std::string& cell = row.cells[column];
      const std::optional<std::string> number = number_of(cell, mark_);
      values.push_back(number.value_or("null"));
      if (cell.empty()) continue;
      numbers_over_words += number ? 1 : -1;
      if (!number && word == nullptr) word = &row;
      has_id = has_id || (cell.size() > 2 && cell[0] == '0' && parse_count(cell));
    }
    if (numbers_over_words < 0 || has_id) {
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (!rows_[i].cells[column].empty()) values[i] = as_json(rows_[i].cells[column]);
      }
    } else if (word != nullptr) {
      throw BadRow{word->line,
                   fmt::format("{} is not a number, as the rest of {} is",
                               in_quotes(word->cells[column]), in_quotes(written_[column])),
                   "Correct it, and add the file again."}
          .error(name_);
    }
    return values;
  }

  std::string list(std::size_t column) const {
    return with_unit(column, "values", fmt::format("[{}]", fmt::join(cells(column), ",")));
  }

  std::string with_unit(std::size_t column, std::string_view member,
                        const std::string& json) const {
    const std::string& unit = headings_[column].unit;
    const bool has_texts = json.find('"') != std::string::npos;
    if (!table_.wants_units || unit.empty() || has_texts) return json;
    return fmt::format(R"({{"unit":{},"{}":{}}})", as_json(unit), member, json);
  }

  const FileTable& table_;
  std::string name_;
  std::vector<std::string> written_;
  std::vector<Heading> headings_;
  std::vector<Row> rows_;
  char mark_ = '.';
};

}  // namespace

std::vector<OptionSpec> file_table_options() {
  return {{"name"},    {"column"},      {"rows"},    {"as-of"},
          {"decimal"}, encoding_option, skip_option, hash_lines_option};
}

std::string read_file_table(const Store& store, const FileTable& table) {
  if (table.options.has("column") && (table.options.flag("rows") || !table.columns.empty())) {
    throw Error(Fault::bad_input, R"("column" cannot be given with "columns" or "rows")");
  }
  return canonical_json(Sheet(store, table).json(), store.config.limits);
}

}  // namespace hymet
