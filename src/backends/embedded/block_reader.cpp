#include "backends/embedded/block_reader.hpp"

#include <numeric>

namespace hymet {

RowSet& OpenTile::open(std::unique_ptr<RowSet>& rows, RowSet::Part part) {
  if (bytes_.empty()) bytes_ = get_blob(transaction_, entry_.blob);
  rows = std::make_unique<RowSet>(bytes_, part, entry_.revision, columns_);
  return *rows;
}

RowRange rows_of(const Batch& rows, StationNumber station, TimeRange times) {
  const auto first_from = [&](std::size_t start, Time time) {
    return partition_index(start, rows.size(), [&](std::size_t row) {
      return std::pair(rows.stations[row], rows.times[row]) < std::pair(station, time);
    });
  };
  const std::size_t first = first_from(0, times.first);
  return {first, first_from(first, times.last.next())};
}

BlockReader::BlockReader(const Transaction& transaction, Block block,
                         const TailSelection& selection, std::span<const ColumnId> columns,
                         TileCursor::Order order)
    : transaction_(transaction),
      selection_(selection),
      columns_(columns),
      forward_(order == TileCursor::Order::oldest_first),
      cursor_(transaction, block, selection.times, order),
      tail_(read_tail(transaction, block, selection, columns)) {}

const Batch& BlockReader::tail_rows() {
  return tail_rows_ ? *tail_rows_ : tail_rows_.emplace(rows_as_of(tail_, selection_.newest));
}

Batch BlockReader::versions(const Piece& piece) const {
  Batch versions;
  if (piece.tile != nullptr) {
    const TimeRange times{std::max(piece.span.first, selection_.times.first),
                          std::min(piece.span.last, selection_.times.last)};
    for (RowSet* rows : {&piece.tile->current(), &piece.tile->past()}) {
      const RunRange runs = rows->runs(piece.station, times);
      for (std::size_t run = runs.first; run < runs.end; ++run)
        rows->append_to(versions, run, times);
    }
  }
  if (!piece.tail.empty()) {
    std::vector<std::uint32_t> rows(piece.tail.end - piece.tail.first);
    std::iota(rows.begin(), rows.end(), piece.tail.first);
    versions.append(tail_, rows);
  }
  sort_by_key(versions);
  return versions;
}

OpenTile* BlockReader::open_next_tile() {
  const std::optional<TileEntry> entry = cursor_.next();
  if (!entry) return nullptr;
  return tiles_.emplace_back(std::make_unique<OpenTile>(transaction_, *entry, columns_)).get();
}

RunRange BlockReader::take_stretch(RowSet& rows, RunRange& runs) const {
  const auto joins_previous = [&](std::size_t run) {
    return rows.span(run - 1).last == rows.span(run).first;
  };
  if (forward_) {
    const std::size_t first = runs.first++;
    while (!runs.empty() && joins_previous(runs.first)) ++runs.first;
    return {first, runs.first};
  }
  const std::size_t end = runs.end--;
  while (!runs.empty() && joins_previous(runs.end)) --runs.end;
  return {runs.end, end};
}

}  // namespace hymet
