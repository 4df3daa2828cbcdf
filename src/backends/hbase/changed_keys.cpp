#include "backends/hbase/changed_keys.hpp"

#include "observations/ledger/ledger.hpp"

namespace hymet::hbase {

void ChangedKeyWriter::add(std::span<const std::string> keys) {
  constexpr std::size_t list_bytes = 256 << 10;
  PutWriter writer(turn_, store_table, revision_);
  std::string list;
  for (const std::string& key : keys) {
    put_sized(list, key);
    if (list.size() < list_bytes && &key != &keys.back()) continue;
    writer.put(prefix_ + ordered_key(revision_) + ordered_key(lists_++), compressed(list),
               "a list of keys");
    list.clear();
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
