#pragma once

#include "backends/hbase/row_decoder.hpp"

namespace hymet::hbase {

/// A version that says that its row, with all older versions, has expired and awaits deletion.
inline constexpr std::string_view expired_mark = R"({"format":1,"expired":true})";

/// Rows to fetch, and the station of each.
struct RowKeys {
  std::vector<std::string> keys;
  std::vector<StationNumber> stations;

  void add(StationNumber station, std::string key) {
    stations.push_back(station);
    keys.push_back(std::move(key));
  }
};

/// Reads some columns of a dataset as of a revision, from only the tables that have them.
class WideRows {
 public:
  /// The gateway, layout and columns must outlive this.
  WideRows(const Gateway& gateway, const Layout& layout, std::span<const ColumnId> columns,
           Revision revision, Depth depth);

  /// How many rows are worth one request.
  std::size_t page_rows() const;
  /// The tables that it reads.
  std::vector<std::string> tables() const;

  Batch get(RowKeys wanted) const;

  struct Page {
    Batch rows;
    /// The times that it has every row of: those from the starting end of the ones asked for.
    TimeRange covered;
  };
  /// About `limit` of a station's rows. Those with no version after `changed_after` may be left
  /// out.
  Page scan(StationNumber station, std::string_view id, TimeRange times, Direction direction,
            std::size_t limit, Revision changed_after) const;

 private:
  /// Decodes rows of the first table, with their parts from the others.
  Batch complete(std::vector<StoredRow> rows, std::span<const StationNumber> stations) const;

  const Gateway& gateway_;
  const Layout& layout_;
  std::span<const ColumnId> columns_;
  Depth depth_;
  CellChoice choice_;
  std::vector<std::uint32_t> groups_;  ///< The first has every row.
};

}  // namespace hymet::hbase
