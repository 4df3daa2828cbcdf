#include "service/watch/records.hpp"

#include <algorithm>

#include "archive/entries.hpp"
#include "service/arrival_records.hpp"

namespace hymet {

std::string Taken::key(const WatchedFolder& folder, std::string_view path) {
  return arrival_key(ArrivalKind::taken, folder.id()) + name_key(path);
}

Taken Taken::parse(std::string_view value) {
  ByteReader in = open_arrival_value(value);
  Taken taken{{in.varint(), in.signed_varint(), in.signed_varint()}};
  std::ranges::copy(in.bytes(taken.hash.octets.size()), taken.hash.octets.begin());
  taken.dataset = in.sized();
  return taken;
}

std::string Taken::value() const {
  std::string out = start_arrival_value();
  put_varint(out, state.size);
  put_signed(out, state.modified);
  put_signed(out, state.changed);
  out += hash.bytes();
  put_sized(out, dataset);
  return out;
}

std::string Aside::key(std::string_view name) {
  return arrival_key(ArrivalKind::aside, name_key(name));
}

Aside Aside::parse(std::string_view value) {
  ByteReader in = open_arrival_value(value);
  const auto text = [&in] { return std::string(in.sized()); };
  return {text(), text(), in.signed_varint(), in.varint(), text(), text(), text()};
}

std::string Aside::value() const {
  std::string out = start_arrival_value();
  put_sized(out, name);
  put_sized(out, dataset);
  put_signed(out, time);
  put_varint(out, line);
  for (const std::string* text : {&column, &reason, &remedy}) put_sized(out, *text);
  return out;
}

void get_each(const CatalogView& view, std::span<const std::string> keys,
              const std::function<void(std::size_t, std::string_view)>& found) {
  view.prefetch(keys);
  for (std::size_t index = 0; index < keys.size(); ++index) {
    if (const auto value = view.get(keys[index])) found(index, *value);
  }
}

std::vector<std::optional<Taken>> find_taken(const Catalog& catalog, const WatchedFolder& folder,
                                             std::span<const std::string> paths) {
  std::vector<std::string> keys;
  for (const std::string& path : paths) keys.push_back(Taken::key(folder, path));
  std::vector<std::optional<Taken>> records(paths.size());
  catalog.read(Space::arrivals, [&](const CatalogView& view) {
    get_each(view, keys, [&](std::size_t index, std::string_view value) {
      records[index] = Taken::parse(value);
    });
  });
  return records;
}

}  // namespace hymet
