#include "observations/ingest/row_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "formats/utf8.hpp"
#include "formats/written_id.hpp"
#include "formats/written_number.hpp"
#include "observations/ingest/codes.hpp"
#include "observations/ingest/column_names.hpp"

namespace hymet {

std::optional<StationNumber> StationCache::find(std::string_view name) {
  if (Entry* next = last_ != nullptr ? last_->next : nullptr) {
    if (next->name == name) {
      last_ = next;
      __builtin_prefetch(next->next);
      return next->number;
    }
    // Else a station has probably fallen silent, or come back.
    for (Entry* entry : {next->next, last_->former_next}) {
      if (entry != nullptr && entry->name == name) return follow(*entry);
    }
  }
  const auto place =
      places_.find(name, [this](std::uint32_t at) -> auto& { return entries_[at].name; });
  return place ? std::optional(follow(entries_[*place])) : std::nullopt;
}

StationNumber StationCache::add(std::string_view name) {
  Entry& entry = entries_.emplace_back(Entry{std::string(name), stations_.station(bare_id(name))});
  places_.add(name);
  return follow(entry);
}

StationNumber StationCache::follow(Entry& entry) {
  if (last_ != nullptr) last_->former_next = std::exchange(last_->next, &entry);
  last_ = &entry;
  return entry.number;
}

RowReader::RowReader(const Layout& layout, const Findings& plan, const Job& job,
                     StationCache& stations, bool midnights_are_dates)
    : layout_(layout), job_(job), stations_(stations), times_(layout, plan, midnights_are_dates) {
  if (const auto marks = plan.marks.find(layout.input); marks != plan.marks.end())
    mark_ = marks->second.mark();
  mark_ = layout.decimal_mark.value_or(mark_);
  for (const KeyColumn& column : layout.keys) {
    keys_.emplace_back().read_as_text =
        column.key.type == ValueType::text || plan.of(column.key.name).has_text_key;
  }
  elements_.reserve(layout.elements.size());
  for (const ElementColumn& column : layout.elements) {
    elements_.emplace_back(layout, column, plan.of(column.element.name), mark_, job.limits);
  }
}

void RowReader::start(Batch& batch) {
  repeated.clear();
  batch.stations.clear();
  batch.times.clear();
  batch.origins.clear();
  batch.lines.clear();
  batch.texts.clear();
  const std::size_t keys = layout_.keys.size();
  batch.columns.resize(keys + elements_.size());
  for (std::size_t i = 0; i < batch.columns.size(); ++i) {
    batch.columns[i].id = i < keys ? layout_.keys[i].id : layout_.elements[i - keys].id;
    batch.columns[i].cells.clear();
  }
}

void RowReader::read(Records& records, Batch& batch) {
  const std::size_t start = batch.size();
  std::size_t kept = 0;
  for (std::size_t row = 0; row < records.size(); ++row) {
    if (!read_key(records, row, batch)) {
      if (is_heading(records, row, batch.empty()) || is_summary(records, row)) {
        headings.add(layout_.input, records.lines[row], {});
      } else {
        refuse_other_header(records, row);
        records.bad.push_back(problem_);
      }
      continue;
    }
    if (kept != row) {
      std::copy_n(&records.fields[row * records.width], records.width,
                  &records.fields[kept * records.width]);
      records.lines[kept] = records.lines[row];
    }
    ++kept;
  }
  records.lines.resize(kept);
  batch.lines.insert(batch.lines.end(), records.lines.begin(), records.lines.end());
  for (std::size_t i = 0; i < elements_.size(); ++i) {
    std::vector<Cell>& cells = batch.columns[keys_.size() + i].cells;
    cells.resize(batch.size());
    elements_[i].read(records, cells.data() + start, batch.texts);
  }
}

/// Appends the row's station, time, keys and origin; or else sets problem_.
bool RowReader::read_key(const Records& records, std::size_t row, Batch& batch) {
  const std::uint64_t line = records.lines[row];
  const auto time = times_.read(records, row);
  if (!time) {
    problem_ = times_.problem();
    problem_.column = layout_.time_column_names();
    return false;
  }
  Rank rank = layout_.rank;
  if (layout_.rank_column) {
    const std::string_view mark = records.at(row, *layout_.rank_column);
    const auto marked = is_missing_word(mark) ? Rank::unmarked : read_rank(mark);
    if (!marked) {
      problem_ = {line, fmt::format("{} is not a correction mark", in_quotes(mark)),
                  "Marks are 000 and CCA to CCZ. If the column holds something else, --rename it.",
                  layout_.header.names[*layout_.rank_column]};
      return false;
    }
    rank = std::max(rank, *marked);
  }
  std::array<Cell, max_keys> key_cells;
  for (std::size_t key = 0; key < keys_.size(); ++key) {
    const std::string_view text = trimmed(records.at(row, layout_.keys[key].column));
    const auto cell = read_key_cell(key, text, batch.texts);
    if (!cell) {
      problem_ = {line,
                  fmt::format("{} cannot be a value of the key {}", in_quotes(text),
                              in_quotes(layout_.keys[key].key.name)),
                  "A numeric key takes numbers, and a text key up to 256 bytes.",
                  layout_.header.names[layout_.keys[key].column]};
      return false;
    }
    key_cells.at(key) = *cell;
  }
  const auto station = read_station(
      layout_.station_column ? records.at(row, *layout_.station_column) : layout_.station, line);
  if (!station) return false;

  if (time->earlier != time->later)
    repeated.push_back({static_cast<std::uint32_t>(batch.size()), time->later});
  for (std::size_t key = 0; key < keys_.size(); ++key)
    batch.columns[key].cells.push_back(key_cells.at(key));
  batch.stations.push_back(*station);
  batch.times.push_back(time->earlier);
  batch.origins.emplace_back(layout_.source, rank);
  return true;
}

std::optional<StationNumber> RowReader::read_station(std::string_view name, std::uint64_t line) {
  const bool is_column_name = layout_.time_columns.empty() && layout_.station_column &&
                              name == layout_.header.names[*layout_.station_column];
  if (const auto known = is_column_name ? std::nullopt : stations_.find(name)) return known;
  if (layout_.station_column && (names_summary(name) || mentions_total(name)) &&
      !is_vouched_for(name)) {
    problem_ = {line,
                fmt::format("{} may be a station, or a row that sums up others", in_quotes(name)),
                fmt::format("Give --new-station {} if it is a station.", shell_word(bare_id(name))),
                layout_.header.names[*layout_.station_column]};
    return std::nullopt;
  }
  if (name.size() > job_.limits.station_id_bytes) {
    throw_over_limit(
        fmt::format("{}, line {}: the station {}", layout_.name, line, in_quotes(name)),
        "station_id_bytes", job_.limits.station_id_bytes);
  }
  const bool has_controls = std::ranges::any_of(name, [](unsigned char c) { return c < ' '; });
  const std::string_view id = bare_id(name);
  if (!is_column_name && !is_missing_word(id) && !has_controls && is_utf8(name)) {
    const StationNumber number = stations_.add(name);
    if (std::ranges::all_of(id, is_digit) || number_in_id(id))
      numeric_ids_.emplace_back(number, Example{layout_.input, line, std::string(id)});
    return number;
  }
  problem_ = {
      line,
      id.empty() ? "the station is blank" : fmt::format("{} is not a station", in_quotes(name)),
      "Fill it in, or give the file's one station with --station ID.",
      layout_.station_column ? layout_.header.names[*layout_.station_column] : ""};
  return std::nullopt;
}

std::optional<Cell> RowReader::read_key_cell(std::size_t key, std::string_view text,
                                             TextPool& texts) {
  constexpr std::size_t longest = 256;
  const Key& definition = layout_.keys[key].key;
  ElementFindings& found = keys_[key];
  if (text.size() > longest) return std::nullopt;
  if (text.empty() || (definition.is_sequence && text == "1")) return Cell();
  std::optional<Cell> number = read_long_number(text, mark_);
  if (number->is_absent()) {
    const auto spelled = respell_number(text, mark_);
    number = spelled ? texts.add_number(*spelled) : std::nullopt;
  }
  const bool is_word = !number && !is_missing_word(text);
  if (is_word && definition.type == ValueType::number) return std::nullopt;
  found.numbers += number ? 1 : 0;
  found.has_text_key |= is_word && !respell_number(text, ',');
  if (found.read_as_text || is_word) return texts.add_text(text);
  return number.value_or(Cell());
}

bool RowReader::is_heading(const Records& records, std::size_t row, bool is_first) const {
  const Header& header = layout_.header;
  if (header.line == 0) return false;
  const auto fields = std::span(records.fields).subspan(row * records.width, records.width);
  const auto is_name = [](std::string_view field, std::string_view name) {
    return field.ends_with(name);
  };
  if (std::ranges::equal(fields, header.names, is_name)) return true;
  const auto has_value = [](std::string_view field) {
    return !field.empty() && (is_digit(field[0]) || respell_number(field, '.'));
  };
  return is_first && records.lines[row] <= header.line + 2 &&
         std::ranges::none_of(fields, has_value);
}

bool RowReader::is_summary(const Records& records, std::size_t row) const {
  const auto fields = std::span(records.fields).subspan(row * records.width, records.width);
  if (const auto station = layout_.station_column;
      station && names_total(fields[*station]) && !is_vouched_for(fields[*station]))
    return true;
  if (layout_.time_columns.empty()) return false;
  const std::string_view time = fields[layout_.time_columns[0]];
  if (mentions_total(time)) return true;
  // A time that has been written, however badly, makes it a report.
  const auto has_digit = [&](std::size_t column) {
    return std::ranges::any_of(fields[column], is_digit);
  };
  const auto label = std::ranges::find_if_not(fields, &std::string_view::empty);
  return std::ranges::none_of(layout_.time_columns, has_digit) && label != fields.end() &&
         (names_summary(*label) || mentions_total(*label) || mentions_summary(time));
}

bool RowReader::is_vouched_for(std::string_view name) const {
  const std::string_view id = bare_id(name);
  const auto is_it = [id](const std::string& given) { return Assignment{given}.matches(id); };
  return (job_.base && job_.base->stations->find(id)) ||
         std::ranges::any_of(job_.options.list("new-station"), is_it);
}

/// To set such a row aside would put the rows below it into the wrong columns.
void RowReader::refuse_other_header(const Records& records, std::size_t row) const {
  const std::vector<std::string>& names = layout_.header.names;
  const auto fields = std::span(records.fields).subspan(row * records.width, records.width);
  if (layout_.header.line == 0 || layout_.time_columns.empty() ||
      names[layout_.time_columns[0]].empty() ||
      std::ranges::count(fields, names[layout_.time_columns[0]]) == 0)
    return;
  throw BadRow{records.lines[row], "another table starts here, with other columns",
               "Put each table in a file of its own."}
      .error(layout_.name);
}

void RowReader::add_findings_to(Findings& findings) {
  findings.date_order += times_.findings;
  findings.clocks[layout_.input] += times_.clocks;
  findings.has_zoneless_times |= times_.has_zoneless_times;
  if (!numeric_ids_.empty()) findings.numeric_ids.push_back(std::move(numeric_ids_));
  MarkFindings& marks = findings.marks[layout_.input];
  marks.read_with = mark_;
  for (std::size_t key = 0; key < keys_.size(); ++key)
    findings.columns[layout_.keys[key].key.name] += keys_[key];
  for (std::size_t i = 0; i < elements_.size(); ++i) {
    findings.columns[layout_.elements[i].element.name] += elements_[i].findings;
    if (!layout_.decimal_mark) marks += elements_[i].marks;
  }
}

}  // namespace hymet
