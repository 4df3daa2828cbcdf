#include "observations/ledger/head.hpp"

#include <fmt/core.h>

namespace hymet {
namespace {

std::shared_ptr<const Definition> read_definition(const Ledger& ledger, const Head& head) {
  const auto json = ledger.get(Page::definitions, ordered_key(head.definition_stamp.revision));
  if (!json) throw_damaged("a dataset's definition is missing");
  return std::make_shared<Definition>(parse_definition(*json));
}

std::shared_ptr<const StationList> read_stations(const Ledger& ledger) {
  std::vector<std::string> ids;
  ledger.scan(Page::stations, {}, {}, [&](std::string_view /*key*/, std::string_view value) {
    for (ByteReader in(value); !in.empty();) ids.emplace_back(in.sized());
    return true;
  });
  return std::make_shared<StationList>(std::move(ids));
}

}  // namespace

std::string serialize(const Head& head) {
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
  return value;
}

Head parse_head(std::string_view name, std::string_view bytes) {
  ByteReader in(bytes);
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
  return head;
}

void HeadParts::fill(Head& head, const Ledger& ledger) const {
  Dataset& dataset = head.dataset;
  {
    const std::scoped_lock lock(mutex_);
    const Head& known = parsed_[dataset.id];
    if (known.definition_stamp.id == head.definition_stamp.id) {
      dataset.definition = known.dataset.definition;
    }
    if (known.stations_stamp.id == head.stations_stamp.id)
      dataset.stations = known.dataset.stations;
  }
  if (dataset.definition && dataset.stations) return;
  // Outside the lock, since a ledger may be a network away.
  if (!dataset.definition) dataset.definition = read_definition(ledger, head);
  if (!dataset.stations) dataset.stations = read_stations(ledger);
  const std::scoped_lock lock(mutex_);
  parsed_[dataset.id] = head;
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

void throw_dropped(const Dataset& dataset) {
  throw Error(Fault::not_found, fmt::format("{} has been dropped", dataset.name));
}

void throw_renamed_or_dropped(const Dataset& dataset) {
  throw Error(Fault::not_found, fmt::format("{} has been renamed or dropped", dataset.name));
}

void throw_name_taken(std::string_view name) {
  throw Error(Fault::conflict, fmt::format("there is a dataset called {} already", name),
              "Choose another name, or rename or drop that one first.");
}

}  // namespace hymet
