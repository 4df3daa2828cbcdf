#pragma once

#include "backends/hbase/gateway.hpp"
#include "backends/hbase/layout.hpp"

namespace hymet::hbase {

enum class Depth : std::uint8_t {
  values,    ///< The rows that exist. Their origins mean nothing.
  current,   ///< As Versions::current.
  versions,  ///< As Table::versions() gives them.
};

/// Reads what RowEncoder wrote into a batch, with the presence column, the keys and some elements.
class RowDecoder {
 public:
  /// The layout must outlive this.
  RowDecoder(const Layout& layout, std::span<const ColumnId> columns, Depth depth);
  RowDecoder(const RowDecoder&) = delete;
  RowDecoder& operator=(const RowDecoder&) = delete;
  ~RowDecoder();

  /// Adds a row that has cells, from a table that has every row.
  void add(StationNumber station, StoredRow& row);
  /// Adds the same row's elements from another group's table, where it may have no cells.
  void add_more(StoredRow& row);

  /// In key order. The decoder cannot be used again.
  Batch finish();

 private:
  class Reader;
  std::unique_ptr<Reader> reader_;
};

}  // namespace hymet::hbase
