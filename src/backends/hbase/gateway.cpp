#include "backends/hbase/gateway.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "backends/hbase/pool.hpp"

namespace hymet::hbase {
namespace {

using namespace std::chrono_literals;

constexpr std::int32_t every_version = std::numeric_limits<std::int32_t>::max();
/// Making or removing a table takes the master many steps.
constexpr int patience_for_tables = 6;

std::string name_of(Family family) { return {static_cast<char>(family)}; }

thrift2::TTableName table_name(const std::string& space, std::string_view table) {
  thrift2::TTableName name;
  name.ns = space;
  name.qualifier = table;
  return name;
}

template <class Read>
Read read_of(const CellChoice& choice) {
  Read read;
  read.columns.resize(std::max<std::size_t>(choice.qualifiers.size(), 1));
  for (std::size_t place = 0; place < read.columns.size(); ++place) {
    read.columns[place].family = name_of(choice.family);
    if (!choice.qualifiers.empty()) read.columns[place].__set_qualifier(choice.qualifiers[place]);
  }
  read.timeRange.minStamp = static_cast<std::int64_t>(choice.after + 1);
  read.timeRange.maxStamp = static_cast<std::int64_t>(choice.last + 1);
  read.maxVersions = choice.all_versions ? every_version : 1;
  return read;
}

void add_cell(thrift2::TPut& put, Family family, std::string_view qualifier,
              std::string_view value) {
  thrift2::TColumnValue& cell = put.columnValues.emplace_back();
  cell.family = name_of(family);
  cell.qualifier = qualifier;
  cell.value = value;
}

void take_rows(std::vector<thrift2::TResult>& results, std::vector<StoredRow>& rows) {
  for (thrift2::TResult& result : results) {
    StoredRow& row = rows.emplace_back(StoredRow{std::move(result.row)});
    for (thrift2::TColumnValue& cell : result.columnValues) {
      row.cells.push_back({std::move(cell.qualifier), std::move(cell.value),
                           static_cast<Revision>(cell.timestamp)});
    }
  }
}

/// How many of the first items make a request that a framed gateway takes; at least one.
template <class Item, class Size>
std::size_t request_size(std::span<const Item> items, Size bytes_of) {
  constexpr std::size_t most_bytes = 1 << 20;
  constexpr std::size_t overhead = 64;
  constexpr std::size_t most_items = 4096;  // a region server warns of more than 5,000
  std::size_t count = 1;
  for (std::size_t bytes = bytes_of(items[0]); count < std::min(items.size(), most_items);
       ++count) {
    bytes += bytes_of(items[count]) + overhead;
    if (bytes > most_bytes) break;
  }
  return count;
}

}  // namespace

KeyRange keys_under(std::string_view prefix) {
  std::string end(prefix.substr(0, prefix.find_last_not_of('\xFF') + 1));
  ++end.back();
  return {std::string(prefix), std::move(end)};
}

Gateway::Gateway(const ClusterConfig& config)
    : namespace_(config.name),
      most_value_bytes_(config.hbase.framed ? 1'500'000 : 9'000'000),
      pool_(std::make_unique<Pool>(config)) {}

Gateway::~Gateway() = default;

std::vector<StoredRow> Gateway::get(std::string_view table, std::span<const std::string> keys,
                                    const CellChoice& choice) const {
  const std::string name = fmt::format("{}:{}", namespace_, table);
  std::vector<StoredRow> rows;
  rows.reserve(keys.size());
  while (!keys.empty()) {
    std::vector gets(request_size(keys, std::ranges::size), read_of<thrift2::TGet>(choice));
    for (std::size_t place = 0; place < gets.size(); ++place) gets[place].row = keys[place];
    keys = keys.subspan(gets.size());
    std::vector<thrift2::TResult> results;
    try {
      pool_->call([&](Client& client) { client.getMultiple(results, name, gets); });
    } catch (const Refusal&) {
      bool exists = true;
      pool_->call(
          [&](Client& client) { exists = client.tableExists(table_name(namespace_, table)); });
      if (exists) throw;
      throw MissingTable(Fault::damaged, fmt::format("HBase has no table {}", name));
    }
    if (results.size() != gets.size())
      throw_damaged(fmt::format("HBase left out rows of {}", name));
    take_rows(results, rows);
  }
  return rows;
}

std::vector<StoredRow> Gateway::scan(std::string_view table, const KeyRange& range,
                                     Direction direction, std::size_t limit,
                                     const CellChoice& choice) const {
  // HBase would take equal ends for that one row.
  if (range.first >= range.end) return {};
  auto scan = read_of<thrift2::TScan>(choice);
  scan.reversed = direction == Direction::backward;
  scan.startRow = scan.reversed ? range.end : range.first;
  scan.stopRow = scan.reversed ? range.first : range.end;
  scan.caching = scan.limit = static_cast<std::int32_t>(limit);
  std::vector<thrift2::TResult> results;
  pool_->call([&](Client& client) {
    client.getScannerResults(results, fmt::format("{}:{}", namespace_, table), scan, scan.limit);
  });
  std::vector<StoredRow> rows;
  take_rows(results, rows);
  return rows;
}

void Gateway::check_size(std::string_view value, std::string_view what) const {
  if (value.size() <= most_value_bytes_) return;
  throw Error(Fault::too_large,
              fmt::format("{} takes {} bytes, and a cell of HBase holds {}", what, value.size(),
                          most_value_bytes_),
              "Send less in one piece.");
}

void Gateway::put(std::string_view table, Family family, Revision timestamp,
                  std::span<const Put> puts) const {
  const std::string name = fmt::format("{}:{}", namespace_, table);
  while (!puts.empty()) {
    std::vector<thrift2::TPut> batch(
        request_size(puts, [](Put put) { return put.key.size() + put.value.size(); }));
    for (std::size_t place = 0; place < batch.size(); ++place) {
      batch[place].row = puts[place].key;
      const Revision own = puts[place].timestamp;
      batch[place].timestamp = static_cast<std::int64_t>(own != 0 ? own : timestamp);
      add_cell(batch[place], family, "v", puts[place].value);
    }
    puts = puts.subspan(batch.size());
    pool_->call([&](Client& client) { client.putMultiple(name, batch); });
  }
}

bool Gateway::put_if(std::string_view table, std::string_view key, std::string_view expected,
                     Revision timestamp, std::span<const Put> cells) const {
  thrift2::TPut put;
  put.row = key;
  put.timestamp = static_cast<std::int64_t>(timestamp);
  for (const Put& cell : cells) add_cell(put, Family::latest, cell.key, cell.value);
  bool is_done = false;
  pool_->call([&](Client& client) {
    const thrift2::TColumnValue& checked = put.columnValues[0];
    is_done = client.checkAndPut(fmt::format("{}:{}", namespace_, table), put.row, checked.family,
                                 checked.qualifier, std::string(expected), put);
  });
  return is_done;
}

void Gateway::erase_up_to(std::string_view table, std::span<const std::string> keys,
                          Revision timestamp) const {
  std::vector<thrift2::TDelete> deletes(keys.size());
  for (std::size_t place = 0; place < keys.size(); ++place) {
    deletes[place].row = keys[place];
    deletes[place].__set_timestamp(static_cast<std::int64_t>(timestamp));
  }
  std::vector<thrift2::TDelete> unused;
  pool_->call([&](Client& client) {
    client.deleteMultiple(unused, fmt::format("{}:{}", namespace_, table), deletes);
  });
}

void Gateway::erase(std::string_view table, const KeyRange& range, Family family) const {
  constexpr std::size_t page = 128;
  for (KeyRange rest = range;;) {
    const std::vector<StoredRow> rows = scan(table, rest, Direction::forward, page, {family});
    if (rows.empty()) return;
    std::vector<thrift2::TDelete> deletes(rows.size());
    for (std::size_t place = 0; place < rows.size(); ++place) deletes[place].row = rows[place].key;
    std::vector<thrift2::TDelete> unused;
    pool_->call([&](Client& client) {
      client.deleteMultiple(unused, fmt::format("{}:{}", namespace_, table), deletes);
    });
    if (rows.size() < page) return;
    rest.first = rows.back().key + '\0';
  }
}

void Gateway::create_table(std::string_view table, std::span<const Family> families,
                           const std::vector<std::string>& splits) const {
  constexpr std::int32_t gzip = 1;  // the one codec that needs no library on the region servers
  thrift2::TTableDescriptor descriptor;
  descriptor.tableName = table_name(namespace_, table);
  for (const Family family : families) {
    thrift2::TColumnFamilyDescriptor& column = descriptor.columns.emplace_back();
    column.name = name_of(family);
    column.maxVersions = family == Family::data ? every_version : 1;
    if (family == Family::data) column.__set_compressionType(gzip);
  }
  if (std::ranges::count(families, Family::latest) != 0) {
    thrift2::TNamespaceDescriptor space;
    space.name = namespace_;
    try {
      pool_->call([&](Client& client) { client.createNamespace(space); }, patience_for_tables);
    } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch)
      // It exists, or the next call says why not.
    }
  }
  try {
    pool_->call([&](Client& client) { client.createTable(descriptor, splits); },
                patience_for_tables);
  } catch (const Refusal&) {
    // Another node may have made it, or be making it.
    bool is_ready = false;
    for (int tries = 0; !is_ready && tries < 300; ++tries) {
      bool exists = false;
      pool_->call([&](Client& client) {
        exists = client.tableExists(descriptor.tableName);
        is_ready = exists && client.isTableAvailable(descriptor.tableName);
      });
      if (!exists && tries >= 20) break;
      if (!is_ready) std::this_thread::sleep_for(100ms);
    }
    if (!is_ready) throw;
  }
}

void Gateway::delete_table(std::string_view table) const {
  const thrift2::TTableName name = table_name(namespace_, table);
  pool_->call(
      [&](Client& client) {
        if (!client.tableExists(name)) return;
        try {
          client.disableTable(name);
        } catch (const thrift2::TIOError&) {  // NOLINT(bugprone-empty-catch)
          // It is disabled already, or deleting says why not.
        }
        try {
          client.deleteTable(name);
        } catch (const thrift2::TIOError&) {
          if (client.tableExists(name)) throw;
        }
      },
      patience_for_tables);
}

}  // namespace hymet::hbase
