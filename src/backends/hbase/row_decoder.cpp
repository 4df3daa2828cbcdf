#include "backends/hbase/row_decoder.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>

#include "backends/hbase/row_key.hpp"
#include "formats/written_number.hpp"
#include "observations/merge/versions.hpp"

namespace hymet::hbase {
namespace {

namespace json = simdjson::ondemand;

[[noreturn]] void throw_unreadable() { throw simdjson::simdjson_error(simdjson::INCORRECT_TYPE); }

Origin read_origin(json::value value) {
  std::array<std::uint64_t, 3> parts{};
  std::size_t count = 0;
  for (auto part : value.get_array()) {
    if (count == parts.size()) throw_unreadable();
    parts[count++] = part.get_uint64();
  }
  return Origin(static_cast<std::uint32_t>(parts[1]), static_cast<Rank>(parts[2])).at(parts[0]);
}

Cell read_marked(json::object object, TextPool& texts) {
  std::string_view number;
  for (json::field field : object) {
    const std::string_view name = field.unescaped_key();
    if (name == "value") {
      number = field.value().raw_json_token();
      continue;
    }
    const std::string_view text = field.value().get_string();
    if (name == "note") return texts.add_noted({number, text});
    if (text == "withdrawn") return Cell(Cell::withdrawn);
    if (const auto state = state_named(text)) return *state;
  }
  throw_unreadable();
}

Cell read_cell(json::value value, TextPool& texts) {
  const json::json_type type = value.type();
  if (type == json::json_type::null) return Cell(Cell::missing);
  if (type == json::json_type::string) return texts.add_text(value.get_string());
  if (type == json::json_type::object) return read_marked(value.get_object(), texts);
  const std::string_view written = value.raw_json_token();
  if (const Cell cell = read_short_number(written, '.'); !cell.is_absent()) return cell;
  if (const auto cell = texts.add_number(written)) return *cell;
  throw_unreadable();
}

}  // namespace

class RowDecoder::Reader {
 public:
  Reader(const Layout& layout, std::span<const ColumnId> columns, Depth depth)
      : layout_(layout), depth_(depth), elements_(layout.elements.size()) {
    rows_.column(presence_column);
    for (std::size_t key = 0; key < layout.keys.size(); ++key) rows_.column(key_column(key));
    for (const ColumnId id : columns) rows_.column(id);
    for (Column& column : rows_.columns) {
      if (column.id >= element_column(0)) elements_.at(column.id - element_column(0)) = &column;
    }
  }

  void start(StationNumber station, Time time) {
    station_ = station;
    time_ = time;
  }

  void read(StoredRow& row, bool is_first_table) {
    for (StoredCell& cell : row.cells) {
      try {
        read_version(cell, is_first_table);
      } catch (const simdjson::simdjson_error&) {
        throw_damaged(fmt::format("the row {} of {} in HBase is not as hymet wrote it",
                                  in_quotes(row.key), layout_.groups[0].table));
      }
    }
  }

  Batch finish() {
    if (depth_ == Depth::versions) drop_blank_rows(rows_);
    if (depth_ == Depth::values && !std::ranges::all_of(presence().cells, &Cell::is_reported)) {
      rows_ = rows_as_of(rows_, pending_revision);
    }
    sort_by_key(rows_);
    return std::move(rows_);
  }

 private:
  Column& presence() { return rows_.columns[0]; }
  std::size_t last() const { return rows_.size() - 1; }

  void add_row(Origin origin) {
    rows_.stations.push_back(station_);
    rows_.times.push_back(time_);
    rows_.origins.push_back(origin);
    for (Column& column : rows_.columns) {
      column.cells.emplace_back();
      if (!column.origins.empty()) column.origins.push_back(origin);
    }
  }

  void read_version(StoredCell& cell, bool is_first_table) {
    cell.value.reserve(cell.value.size() + simdjson::SIMDJSON_PADDING);
    json::document document =
        parser_.iterate(cell.value.data(), cell.value.size(), cell.value.capacity());
    const std::size_t row = is_first_table || depth_ == Depth::versions ? rows_.size() : last();
    Origin origin;
    for (json::field field : document.get_object()) {
      const json::raw_json_string name = field.key();
      if (name == "format") {
        if (field.value().get_uint64().value() != 1) throw_unreadable();
      } else if (name == "origin") {
        origin = read_origin(field.value());
        if (row == rows_.size()) add_row(origin);
        if (is_first_table) presence().cells[row] = row_present;
      } else if (row == rows_.size()) {
        throw_unreadable();
      } else if (name == "values") {
        read_values(field.value(), row, origin);
        if (depth_ == Depth::values) break;
      } else if (name == "exists" && is_first_table) {
        presence().cells[row] = field.value().is_null() ? Cell() : Cell(Cell::withdrawn);
      } else if (name == "keys") {
        read_keys(field.value(), row);
      } else if (name == "origins") {
        read_origins(field.value(), row);
      } else if (name == "outranked" && depth_ == Depth::versions) {
        for (auto loser : field.value().get_array()) read_outranked(loser.get_object(), row);
      }
    }
    if (row == rows_.size()) throw_unreadable();
    if (depth_ == Depth::versions) keep_what_came_at(cell.timestamp, row);
  }

  /// Null for an element that is not wanted.
  Column* column_named(std::string_view name) {
    // Members come in the layout's order, so the next element is nearly always the one.
    if (next_ >= elements_.size() || layout_.elements[next_].name != name) {
      const auto found = layout_.places.find(name);
      if (found == layout_.places.end()) throw_unreadable();
      next_ = found->second;
    }
    return elements_[next_++];
  }

  void read_values(json::value values, std::size_t row, Origin origin) {
    next_ = 0;
    for (json::field field : values.get_object()) {
      if (Column* column = column_named(field.unescaped_key())) {
        rows_.set(*column, row, read_cell(field.value(), rows_.texts), origin);
      }
    }
  }

  void read_keys(json::value keys, std::size_t row) {
    for (json::field field : keys.get_object()) {
      const auto found = std::ranges::find(layout_.keys, field.unescaped_key().value());
      if (found == layout_.keys.end()) throw_unreadable();
      rows_.columns[key_column(found - layout_.keys.begin())].cells[row] =
          read_cell(field.value(), rows_.texts);
    }
  }

  void read_origins(json::value origins, std::size_t row) {
    for (json::field field : origins.get_object()) {
      if (Column* column = column_named(field.unescaped_key())) {
        rows_.set(*column, row, column->cells[row], read_origin(field.value()));
      }
    }
  }

  void read_outranked(json::object loser, std::size_t winner) {
    const Origin origin = read_origin(loser.find_field("origin")).outranked();
    add_row(origin);
    for (std::size_t key = 0; key < layout_.keys.size(); ++key) {
      std::vector<Cell>& cells = rows_.columns[key_column(key)].cells;
      cells.back() = cells[winner];
    }
    read_values(loser.find_field("values"), last(), origin);
  }

  /// Each of HBase's versions repeats the cells that it did not change.
  void keep_what_came_at(Revision revision, std::size_t row) {
    for (Column& column : rows_.columns) {
      if (!is_key(column.id) && rows_.origin(column, row).revision() != revision)
        column.cells[row] = Cell();
    }
  }

  const Layout& layout_;
  Depth depth_;
  Batch rows_;
  std::vector<Column*> elements_;  ///< By place in the layout.
  json::parser parser_;
  StationNumber station_ = 0;
  Time time_;
  std::size_t next_ = 0;
};

RowDecoder::RowDecoder(const Layout& layout, std::span<const ColumnId> columns, Depth depth)
    : reader_(std::make_unique<Reader>(layout, columns, depth)) {}

RowDecoder::~RowDecoder() = default;

void RowDecoder::add(StationNumber station, StoredRow& row) {
  reader_->start(station, time_of(row.key));
  reader_->read(row, true);
}

void RowDecoder::add_more(StoredRow& row) { reader_->read(row, false); }

Batch RowDecoder::finish() { return reader_->finish(); }

}  // namespace hymet::hbase
