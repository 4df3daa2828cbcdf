#include "backends/hbase/changed_keys.hpp"

#include "observations/ledger/ledger.hpp"

namespace hymet::hbase {

std::string changed_keys_row(const std::string& prefix, Revision revision, std::uint32_t number) {
  return prefix + ordered_key(revision) + ordered_key(number);
}

std::string changed_keys_list(std::span<const std::string> keys) {
  std::string list;
  for (const std::string& key : keys) put_sized(list, key);
  return compressed(list);
}

void ChangedKeyWriter::add(std::span<const std::string> keys) {
  constexpr std::size_t list_bytes = 256 << 10;
  PutWriter writer(turn_, store_table, revision_);
  while (!keys.empty()) {
    std::size_t count = 0;
    for (std::size_t bytes = 0; bytes < list_bytes && count < keys.size(); ++count)
      bytes += keys[count].size() + 1;
    writer.put(changed_keys_row(prefix_, revision_, lists_++), changed_keys_list(keys.first(count)),
               "a list of keys");
    keys = keys.subspan(count);
  }
  writer.finish();
}

void visit_changed_keys(const Gateway& gateway, const std::string& prefix, Revision after,
                        Revision last, const KeyVisitor& visit) {
  constexpr std::size_t page = 128;
  KeyRange range{prefix + ordered_key(after + 1), prefix + ordered_key(last + 1)};
  while (true) {
    const std::vector<StoredRow> rows =
        gateway.scan(store_table, range, Direction::forward, page, {});
    for (const StoredRow& row : rows) {
      const std::string list = expanded(row.cells[0].value);
      std::vector<std::string> keys;
      for (ByteReader in(list); !in.empty();) keys.emplace_back(in.sized());
      if (!visit(row.cells[0].timestamp, keys)) return;
    }
    if (rows.size() < page) return;
    range.first = rows.back().key + '\0';
  }
}

}  // namespace hymet::hbase
