#include "backends/hbase/wide_rows.hpp"

#include <algorithm>
#include <set>

#include "backends/hbase/row_key.hpp"

namespace hymet::hbase {
namespace {

std::vector<std::uint32_t> groups_for(const Layout& layout, std::span<const ColumnId> columns,
                                      Depth depth) {
  std::set<std::uint32_t> needed;
  for (const ColumnId id : columns) {
    if (id >= element_column(0)) needed.insert(layout.group_of(id));
  }
  if (depth != Depth::values || needed.empty() || !layout.groups[*needed.begin()].has_every_row)
    needed.insert(0);
  return {needed.begin(), needed.end()};
}

std::vector<std::string> keys_of(std::span<const StoredRow> rows) {
  std::vector<std::string> keys;
  keys.reserve(rows.size());
  for (const StoredRow& row : rows) keys.push_back(row.key);
  return keys;
}

StoredRow& without_expired(StoredRow& row) {
  row.cells.erase(std::ranges::find(row.cells, expired_mark, &StoredCell::value), row.cells.end());
  return row;
}

}  // namespace

WideRows::WideRows(const Gateway& gateway, const Layout& layout, std::span<const ColumnId> columns,
                   Revision revision, Depth depth)
    : gateway_(gateway),
      layout_(layout),
      columns_(columns),
      depth_(depth),
      choice_{.last = revision, .all_versions = depth == Depth::versions},
      groups_(groups_for(layout, columns, depth)) {}

std::size_t WideRows::page_rows() const {
  constexpr std::size_t page_cells = 200'000;
  return std::clamp<std::size_t>(page_cells / (layout_.elements.size() + 1), 16, 4096);
}

std::vector<std::string> WideRows::tables() const {
  std::vector<std::string> names;
  names.reserve(groups_.size());
  for (const std::uint32_t group : groups_) names.push_back(layout_.groups[group].table);
  return names;
}

Batch WideRows::get(RowKeys wanted) const {
  std::vector<StoredRow> rows =
      gateway_.get(layout_.groups[groups_[0]].table, wanted.keys, choice_);
  std::vector<StationNumber> stations;
  for (std::size_t place = 0; place < rows.size(); ++place) {
    if (!rows[place].cells.empty()) stations.push_back(wanted.stations[place]);
  }
  std::erase_if(rows, [](const StoredRow& row) { return row.cells.empty(); });
  return complete(std::move(rows), stations);
}

WideRows::Page WideRows::scan(StationNumber station, std::string_view id, TimeRange times,
                              Direction direction, std::size_t limit,
                              Revision changed_after) const {
  const std::string& table = layout_.groups[groups_[0]].table;
  // HBase can pass over old rows itself, if no other table could have changed them.
  const bool finds_changes = changed_after > 0 && groups_.size() == 1;
  const CellChoice choice =
      finds_changes ? CellChoice{.after = changed_after, .last = choice_.last} : choice_;
  std::vector<StoredRow> rows;
  TimeRange covered = times;
  for (;; limit *= 2) {
    rows = gateway_.scan(table, row_keys(id, times), direction, limit, choice);
    if (rows.size() < limit) break;
    Time reached = time_of(rows.back().key);
    if (!layout_.keys.empty()) {
      // More rows may share the last time.
      std::erase_if(rows, [&](const StoredRow& row) { return time_of(row.key) == reached; });
      if (rows.empty()) continue;
      reached = time_of(rows.back().key);
    }
    (direction == Direction::forward ? covered.last : covered.first) = reached;
    break;
  }
  if (direction == Direction::backward) std::ranges::reverse(rows);
  if (finds_changes) rows = gateway_.get(table, keys_of(rows), choice_);
  const std::vector stations(rows.size(), station);
  return {complete(std::move(rows), stations), covered};
}

Batch WideRows::complete(std::vector<StoredRow> rows,
                         std::span<const StationNumber> stations) const {
  std::vector<std::vector<StoredRow>> others;
  for (const std::uint32_t group : std::span(groups_).subspan(1)) {
    others.push_back(gateway_.get(layout_.groups[group].table, keys_of(rows), choice_));
  }
  RowDecoder decoder(layout_, columns_, depth_);
  for (std::size_t place = 0; place < rows.size(); ++place) {
    if (without_expired(rows[place]).cells.empty()) continue;
    decoder.add(stations[place], rows[place]);
    for (std::vector<StoredRow>& other : others) decoder.add_more(without_expired(other[place]));
  }
  return decoder.finish();
}

}  // namespace hymet::hbase
