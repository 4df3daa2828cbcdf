#include "backends/hbase/row_encoder.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <utility>

#include "catalog/station_attribute.hpp"
#include "formats/escape.hpp"
#include "formats/json_object.hpp"
#include "observations/merge/versions.hpp"

namespace hymet::hbase {
namespace {

std::string member_name(std::string_view name) {
  std::string json;
  append_json_text(json, name);
  return json += ':';
}

void append_cell(std::string& json, Cell cell, const TextPool& texts) {
  if (cell.tag() == Cell::text) return append_json_text(json, texts.entry(cell));
  if (cell.tag() == Cell::missing) {
    json += "null";
    return;
  }
  const std::string_view state =
      cell.tag() == Cell::withdrawn ? "withdrawn" : state_of(cell, texts);
  if (state.empty()) {
    json += value_text(cell, texts);
  } else if (cell.tag() != Cell::noted) {
    json += JsonObject().text("state", state).finish();
  } else {
    JsonObject noted;
    if (const std::string_view number = texts.noted(cell).number; !number.empty())
      noted.raw("value", number);
    json += noted.text("note", state).finish();
  }
}

/// Starts a list or an object before its first item, so that an empty one is left out.
class Items {
 public:
  Items(std::string& json, std::string_view opening) : json_(json), opening_(opening) {}

  std::string& next() { return json_ += std::exchange(is_open_, true) ? "," : opening_; }
  void close() {
    if (is_open_) json_ += opening_.ends_with('[') ? ']' : '}';
  }

 private:
  std::string& json_;
  std::string_view opening_;
  bool is_open_ = false;
};

std::string station_json(std::string_view id, const StationAttributes* attributes) {
  JsonObject station;
  station.text("id", id);
  for (const Attribute attribute : all_attributes) {
    const std::string text =
        attributes != nullptr ? attribute_text(*attributes, attribute) : std::string();
    if (text.empty()) continue;
    if (is_numeric(attribute)) {
      station.raw(attribute_name(attribute), text);
    } else {
      station.text(attribute_name(attribute), text);
    }
  }
  return station.finish();
}

}  // namespace

RowEncoder::RowEncoder(const Layout& layout, const Batch& current, const Batch& news,
                       Revision revision)
    : current_(current),
      news_(news),
      revision_(revision),
      presence_(current.find(presence_column)),
      groups_(layout.groups.size()) {
  for (const Batch* rows : {&current, &news}) {
    for (const Column& column : rows->columns) {
      if (column.id >= element_column(0)) {
        const Layout::StoredElement& element = layout.elements.at(column.id - element_column(0));
        Group& group = groups_[element.group];
        (rows == &current ? group.current : group.news)
            .push_back({&column, member_name(element.name)});
      } else if (is_key(column.id) && rows == &current) {
        keys_.push_back({&column, member_name(layout.keys.at(column.id - key_column(0)))});
      }
    }
  }
}

void RowEncoder::point_at(std::size_t row, std::size_t first, std::size_t end) {
  row_ = row;
  first_ = first;
  end_ = end;
}

bool RowEncoder::changes(std::uint32_t group) const {
  // Every table says whether the row exists, and the main one has every key that any other has.
  if (presence_->cells[row_].is_absent() ||
      current_.origin(*presence_, row_).revision() >= revision_)
    return true;
  return std::ranges::any_of(groups_[group].news, [&](const Member& member) {
    return !std::ranges::all_of(std::span(member.column->cells).subspan(first_, end_ - first_),
                                &Cell::is_absent);
  });
}

std::string_view RowEncoder::encode(std::uint32_t group, std::string_view station) {
  const Cell presence = presence_->cells[row_];
  const Origin usual = current_.origin(*presence_, row_);
  json_ = R"({"format":1,"origin":)";
  append_origin(usual);
  if (!presence.is_reported())
    json_ += presence.is_absent() ? R"(,"exists":null)" : R"(,"exists":false)";
  append_values(R"(,"keys":{)", keys_);
  append_values(R"(,"values":{)", groups_[group].current);
  append_origins(groups_[group], usual);
  append_outranked(groups_[group]);
  return json_.append(R"(,"station":)").append(station).append("}");
}

void RowEncoder::append_origin(Origin origin) {
  fmt::format_to(std::back_inserter(json_), FMT_COMPILE("[{},{},{}]"),
                 origin.revision() == pending_revision ? revision_ : origin.revision(),
                 origin.source(), static_cast<int>(origin.rank()));
}

void RowEncoder::append_values(std::string_view opening, const std::vector<Member>& members) {
  Items items(json_, opening);
  for (const auto& [column, name] : members) {
    const Cell cell = column->cells[row_];
    if (!cell.is_absent()) append_cell(items.next().append(name), cell, current_.texts);
  }
  items.close();
}

void RowEncoder::append_origins(const Group& group, Origin usual) {
  Items items(json_, R"(,"origins":{)");
  for (const auto& [column, name] : group.current) {
    const Origin origin = current_.origin(*column, row_);
    if (column->cells[row_].is_absent() || origin == usual) continue;
    items.next() += name;
    append_origin(origin);
  }
  items.close();
}

void RowEncoder::append_outranked(const Group& group) {
  Items items(json_, R"(,"outranked":[)");
  for (std::size_t row = first_; row < end_; ++row) {
    for (const auto& [column, name] : group.news) {
      const Origin origin = news_.origin(*column, row);
      if (!origin.is_outranked() || column->cells[row].is_absent()) continue;
      items.next() += R"({"origin":)";
      append_origin(origin);
      append_cell(json_.append(R"(,"values":{)").append(name), column->cells[row], news_.texts);
      json_ += "}}";
    }
  }
  items.close();
}

std::string_view StationCopy::json(std::string_view id, const Station* station, Time time) {
  const StationAttributes* attributes =
      station != nullptr ? &station->period_at(time, time.is_date() ? Zone() : zone_).attributes
                         : nullptr;
  if (std::exchange(attributes_, attributes) != attributes || id != id_ || json_.empty()) {
    id_ = id;
    json_ = station_json(id, attributes);
  }
  return json_;
}

}  // namespace hymet::hbase
