#include "backends/embedded/heads.hpp"

#include <fmt/core.h>

#include "backends/embedded/block.hpp"

namespace hymet {
namespace {

std::string definition_key(const Head& head) {
  return ordered_key(head.dataset.id) + ordered_key(head.definition_stamp.revision);
}

std::shared_ptr<const Definition> read_definition(const Transaction& transaction,
                                                  const Head& head) {
  const auto json = transaction.get_sealed(Shelf::definitions, definition_key(head));
  if (!json) throw_damaged("a dataset's definition is missing");
  return std::make_shared<Definition>(parse_definition(*json));
}

std::shared_ptr<const StationList> read_stations(const Transaction& transaction, const Head& head) {
  std::vector<std::string> ids;
  Cursor cursor(transaction, Shelf::stations, ordered_key(head.dataset.id));
  for (bool found = cursor.first(); found; found = cursor.next()) {
    for (ByteReader in(cursor.sealed_value()); !in.empty();) ids.emplace_back(in.sized());
  }
  return std::make_shared<StationList>(std::move(ids));
}

}  // namespace

std::optional<Head> Heads::find(const Transaction& transaction, std::string_view name) const {
  const auto stored = transaction.get_sealed(Shelf::datasets, name);
  return stored ? std::optional(parse(transaction, name, ByteReader(*stored))) : std::nullopt;
}

std::vector<Dataset> Heads::all(const Transaction& transaction) const {
  std::vector<Dataset> datasets;
  Cursor cursor(transaction, Shelf::datasets, {});
  for (bool found = cursor.first(); found; found = cursor.next()) {
    datasets.push_back(parse(transaction, cursor.key(), ByteReader(cursor.sealed_value())).dataset);
  }
  return datasets;
}

Head Heads::parse(const Transaction& transaction, std::string_view name, ByteReader in) const {
  Head head;
  Dataset& dataset = head.dataset;
  dataset.name = name;
  dataset.id = static_cast<std::uint32_t>(in.varint());
  for (Stamp* stamp : {&dataset.stamp, &head.definition_stamp, &head.stations_stamp}) {
    *stamp = read_stamp(in);
  }
  dataset.rows = in.varint();
  dataset.span = {Time::from_key(in.signed_varint()), Time::from_key(in.signed_varint())};
  dataset.has_dates = in.varint() != 0;
  dataset.has_instants = in.varint() != 0;
  dataset.grain = in.signed_varint();
  dataset.definition_id = head.definition_stamp.id;

  const std::scoped_lock lock(mutex_);
  Head& known = parsed_[dataset.id];
  if (known.definition_stamp.id != head.definition_stamp.id) {
    known.dataset.definition = read_definition(transaction, head);
    known.definition_stamp = head.definition_stamp;
  }
  if (known.stations_stamp.id != head.stations_stamp.id) {
    known.dataset.stations = read_stations(transaction, head);
    known.stations_stamp = head.stations_stamp;
  }
  dataset.definition = known.dataset.definition;
  dataset.stations = known.dataset.stations;
  return head;
}

void Heads::put(Transaction& transaction, const Head& head) {
  const Dataset& dataset = head.dataset;
  std::string value;
  put_varint(value, dataset.id);
  for (const Stamp* stamp : {&dataset.stamp, &head.definition_stamp, &head.stations_stamp}) {
    put_stamp(value, *stamp);
  }
  put_varint(value, dataset.rows);
  put_signed(value, dataset.span.first.key());
  put_signed(value, dataset.span.last.key());
  put_varint(value, dataset.has_dates ? 1 : 0);
  put_varint(value, dataset.has_instants ? 1 : 0);
  put_signed(value, dataset.grain);
  transaction.put_sealed(Shelf::datasets, dataset.name, std::move(value));
}

void Heads::put_definition(Transaction& transaction, Head& head, const Definition& definition) {
  head.definition_stamp = head.dataset.stamp;
  transaction.put_sealed(Shelf::definitions, definition_key(head), serialize(definition));
}

void Heads::append_stations(Transaction& transaction, Head& head,
                            const std::vector<std::string>& ids) {
  head.stations_stamp = head.dataset.stamp;
  std::string value;
  for (const std::string& id : ids) put_sized(value, id);
  transaction.put_sealed(Shelf::stations,
                         ordered_key(head.dataset.id) + ordered_key(head.dataset.stamp.revision),
                         std::move(value));
}

void check_not_dropped(const Transaction& transaction, const Dataset& dataset) {
  if (!Cursor(transaction, Shelf::definitions, ordered_key(dataset.id)).first()) {
    throw Error(Fault::not_found, fmt::format("{} has been dropped", dataset.name));
  }
}

std::vector<ColumnId> all_columns(const Definition& definition) {
  std::vector<ColumnId> columns{presence_column};
  columns.reserve(1 + definition.keys.size() + definition.elements.size());
  for (std::size_t key = 0; key < definition.keys.size(); ++key) columns.push_back(key_column(key));
  for (std::size_t element = 0; element < definition.elements.size(); ++element) {
    columns.push_back(element_column(element));
  }
  return columns;
}

}  // namespace hymet
