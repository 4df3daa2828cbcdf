#include "backends/elasticsearch/row_feed.hpp"

#include <fmt/format.h>

#include <unordered_set>

#include "backends/elasticsearch/client.hpp"
#include "backends/hbase/row_key.hpp"
#include "catalog/station_attribute.hpp"
#include "core/checksum.hpp"
#include "formats/json_object.hpp"
#include "formats/rows.hpp"

namespace hymet::elastic {
namespace {

JsonObject start_document(std::string_view key, Revision revision) {
  JsonObject document;
  document.text("key", key).text("station", hbase::station_of(key));
  document.raw("time", std::to_string(hbase::time_of(key).micros())).count("revision", revision);
  return document;
}

/// The key itself, unless it is longer than a server takes.
std::string id_of(std::string_view key) {
  constexpr std::size_t longest = 512;
  return key.size() <= longest ? std::string(key) : to_hex(digest_of(key));
}

void add_position(JsonObject& document, std::optional<Decimal> latitude,
                  std::optional<Decimal> longitude) {
  if (latitude && longitude && is_plausible(Attribute::latitude, *latitude) &&
      is_plausible(Attribute::longitude, *longitude)) {
    document.raw("lat", latitude->to_string()).raw("lon", longitude->to_string());
  }
}

}  // namespace

std::string rows_prefix(const ClusterConfig& config) { return config.name + "-rows-"; }

std::string rows_prefix(const ClusterConfig& config, const Dataset& dataset) {
  return fmt::format("{}{}-", rows_prefix(config), dataset.id);
}

RowFeed::RowFeed(const hbase::HbaseTable& table, const Stations& stations,
                 const ClusterConfig& config, Dataset dataset)
    : table_(table),
      stations_(stations),
      dataset_(std::move(dataset)),
      chosen_(dataset_, config.index) {
  about_.dataset = dataset_.name;
  about_.name = rows_prefix(config, dataset_) + chosen_.digest(*dataset_.definition);
  about_.revision = dataset_.stamp.revision;
  about_.unmatched = chosen_.unmatched;
  for (const std::size_t place : chosen_.elements)
    about_.elements.push_back(dataset_.definition->elements[place].name);
}

std::string RowFeed::fields() const {
  JsonObject values;
  for (const std::size_t place : chosen_.elements) {
    const bool is_text = dataset_.definition->elements[place].type == ValueType::text;
    values.raw(value_field(place), is_text ? R"({"type":"keyword"})" : R"({"type":"double"})");
  }
  return fmt::format(R"("lat":{{"type":"double"}},"lon":{{"type":"double"}},)"
                     R"("own_position":{{"type":"boolean"}},"values":{{"properties":{}}})",
                     values.finish());
}

std::string RowFeed::witness(Revision revision) const {
  if (revision == 0) return {};
  if (revision == dataset_.stamp.revision) return to_hex(dataset_.stamp.id);
  std::optional<Dataset> seen = dataset_;
  if (revision > dataset_.stamp.revision) seen = table_.find(dataset_.name);
  if (!seen || seen->id != dataset_.id)
    throw IndexChanged("the dataset has just been renamed or dropped");
  if (revision > seen->stamp.revision) return {};
  return to_hex(table_.log(*seen, revision - 1, revision).at(0).stamp.id);
}

std::string RowFeed::values_of(const Batch& rows, std::size_t row) const {
  JsonObject values;
  for (const std::size_t place : chosen_.elements) {
    const Cell cell = rows.find(element_column(place))->cells[row];
    if (!has_value(cell, rows.texts)) continue;
    if (dataset_.definition->elements[place].type == ValueType::text) {
      values.raw(value_field(place), text_term(value_text(cell, rows.texts)));
    } else if (const auto number = number_of(cell, rows.texts)) {
      const auto [low, high] = Bracket(*number);
      values.raw(value_field(place), low == high ? low : fmt::format("[{},{}]", low, high));
    }
  }
  return values.finish();
}

void RowFeed::make_documents(Revision revision, std::span<const std::string> keys,
                             const Put& put) const {
  std::set<ColumnId> columns;
  for (const std::size_t place : chosen_.elements) columns.insert(element_column(place));
  if (const auto& own = chosen_.position)
    columns.insert({element_column(own->first), element_column(own->second)});
  if (!directory_) directory_ = stations_.directory();
  const std::string code = table_.layout_of(dataset_)->code;
  const Zone zone = dataset_.has_instants ? zone_of(*dataset_.definition) : Zone();

  Batch rows = table_.fetch(dataset_, revision, std::vector(columns.begin(), columns.end()), keys);
  for (const ColumnId id : columns) rows.column(id);
  std::unordered_set<std::string_view> gone(keys.begin(), keys.end());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::string& id = dataset_.stations->id(rows.stations[row]);
    const std::string key = hbase::row_key(id, rows, row, code);
    gone.erase(key);
    JsonObject document = start_document(key, revision);
    const auto own = [&](std::size_t place) {
      return number_of(rows.find(element_column(place))->cells[row], rows.texts);
    };
    if (chosen_.position && own(chosen_.position->first) && own(chosen_.position->second)) {
      add_position(document.raw("own_position", "true"), own(chosen_.position->first),
                   own(chosen_.position->second));
    } else if (const Station* station = directory_->find(id)) {
      const StationAttributes& known = station->period_at(rows.times[row], zone).attributes;
      add_position(document, known.latitude, known.longitude);
    }
    put(id_of(key), document.raw("values", values_of(rows, row)).finish());
  }
  for (const std::string_view key : gone)
    put(id_of(key), start_document(key, revision).raw("gone", "true").finish());
}

}  // namespace hymet::elastic
