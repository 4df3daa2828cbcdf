#include "backends/embedded/block_reader.hpp"

#include <algorithm>
#include <numeric>

namespace hymet {

OpenTile::OpenTile(const Transaction& transaction, const TileEntry& entry,
                   std::span<const ColumnId> columns)
    : entry_(entry), columns_(columns), bytes_(get_blob(transaction, entry.blob)) {
  constexpr std::size_t usual_index_bytes = 256;
  prefetch_bytes(bytes_.data(), usual_index_bytes);
}

RowSet& OpenTile::open(std::unique_ptr<RowSet>& rows, RowSet::Part part) {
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

/// A read that has gone far is likely to go on, so it looks further ahead each time.
bool BlockReader::find_more_tiles() {
  constexpr std::size_t most_ahead = 16;
  const std::size_t known = tiles_.size();
  while (tiles_.size() <= known + std::min(known, most_ahead)) {
    const std::optional<TileEntry> entry = cursor_.next();
    if (!entry) break;
    tiles_.emplace_back(transaction_, *entry, columns_);
  }
  return tiles_.size() > known;
}

void BlockReader::make_digests(std::size_t columns) {
  const auto is_selected = [this](std::size_t place) {
    const OpenTile* tile = tile_at(place);
    return tile != nullptr && tile->entry().revision <= selection_.newest &&
           selection_.times.contains(tile->entry().span.first) &&
           selection_.times.contains(tile->entry().span.last);
  };
  for (std::size_t place = 0; tile_at(place) != nullptr; ++place) {
    if (!is_selected(place)) continue;
    if (digested_.empty() || digested_.back().end != place) {
      digested_.push_back({place, place, {selection_.stations, columns}});
    }
    if (is_selected(place + 1)) tiles_[place + 1].current().prefetch_indexes(columns);
    digested_.back().digests.add(tiles_[place].current());
    ++digested_.back().end;
    tiles_[place].close();
  }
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
