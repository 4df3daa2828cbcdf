#pragma once

#include <memory>
#include <optional>
#include <span>

#include "backends/embedded/tail.hpp"
#include "backends/embedded/tile_directory.hpp"
#include "backends/embedded/tiles/row_set.hpp"

namespace hymet {

/// A tile that a read has come to. Its bytes are not touched until its rows are asked for.
class OpenTile {
 public:
  OpenTile(const Transaction& transaction, const TileEntry& entry,
           std::span<const ColumnId> columns)
      : transaction_(transaction), entry_(entry), columns_(columns) {}

  const TileEntry& entry() const { return entry_; }
  RowSet& current() { return current_ ? *current_ : open(current_, RowSet::Part::current); }
  RowSet& past() { return past_ ? *past_ : open(past_, RowSet::Part::past); }

  /// A read of the past uses so much of each tile that many tiles outgrow the processor's cache.
  void prefetch_past() const {
    if (!past_ || !current_) return;
    current_->prefetch();
    past_->prefetch();
  }

  /// For the reader to remember whether it has any use for this tile.
  std::optional<bool> is_wanted;

 private:
  RowSet& open(std::unique_ptr<RowSet>& rows, RowSet::Part part);

  const Transaction& transaction_;
  TileEntry entry_;
  std::span<const ColumnId> columns_;
  std::string_view bytes_;
  std::unique_ptr<RowSet> current_;
  std::unique_ptr<RowSet> past_;
};

/// In a batch that is in key order, the rows of one station within some times.
RowRange rows_of(const Batch& rows, StationNumber station, TimeRange times);

/// A stretch of one station's time, with everything stored for it.
struct Piece {
  StationNumber station;
  TimeRange span;
  OpenTile* tile;  ///< Null where the rows are in the tail alone.
  RunRange runs;   ///< In the tile's current rows.
  RowRange tail;   ///< In BlockReader::tail().
};

/// Reads one block within one transaction, a station at a time.
class BlockReader {
 public:
  /// `columns` must outlive this.
  BlockReader(const Transaction& transaction, Block block, const TailSelection& selection,
              std::span<const ColumnId> columns, TileCursor::Order order);

  const Batch& tail() const { return tail_; }
  /// The tail's rows with their values, which is the whole truth where no tile has those times.
  const Batch& tail_rows();
  /// All versions of a piece's rows within the selected times, in key order.
  Batch versions(const Piece& piece) const;

  /// Calls visit(piece) for each of the station's pieces in order, until it returns false. A tile
  /// is passed over if the tail has nothing for it and wants(tile) is false.
  template <class Wants, class Visit>
  bool walk(StationNumber station, Wants wants, Visit visit);

 private:
  OpenTile* tile_at(std::size_t place) {
    return place < tiles_.size() ? tiles_[place].get() : open_next_tile();
  }
  OpenTile* open_next_tile();
  /// Takes from `runs` those that come next and must be read together, since they share a time.
  RunRange take_stretch(RowSet& rows, RunRange& runs) const;

  const Transaction& transaction_;
  TailSelection selection_;
  std::span<const ColumnId> columns_;
  bool forward_;
  TileCursor cursor_;
  std::vector<std::unique_ptr<OpenTile>> tiles_;
  Batch tail_;
  std::optional<Batch> tail_rows_;
};

template <class Wants, class Visit>
bool BlockReader::walk(StationNumber station, Wants wants, Visit visit) {
  const bool has_tail = !tail_.empty() && !rows_of(tail_, station, {}).empty();
  const auto tail_in = [&](TimeRange times) {
    return has_tail ? rows_of(tail_, station, times) : RowRange();
  };
  const auto visit_tail = [&](TimeRange times) {
    const RowRange rows = tail_in(times);
    return rows.empty() ||
           visit(Piece{
               station, {tail_.times[rows.first], tail_.times[rows.end - 1]}, nullptr, {}, rows});
  };

  constexpr std::size_t many_tiles = 32;
  TimeRange left;
  for (std::size_t place = 0; OpenTile* tile = tile_at(place); ++place) {
    if (tail_in(tile->entry().span).empty() && !wants(*tile)) continue;
    if (tiles_.size() > many_tiles && place + 1 < tiles_.size()) tiles_[place + 1]->prefetch_past();
    RowSet& rows = tile->current();
    for (RunRange runs = rows.runs(station, selection_.times); !runs.empty();) {
      const RunRange stretch = take_stretch(rows, runs);
      const TimeRange span{rows.span(stretch.first).first, rows.span(stretch.end - 1).last};
      const TimeRange before{left.first, span.first.previous()};
      const TimeRange after{span.last.next(), left.last};
      if (!visit_tail(forward_ ? before : after)) return false;
      if (!visit(Piece{station, span, tile, stretch, tail_in(span)})) return false;
      left = forward_ ? after : before;
    }
  }
  return visit_tail(left);
}

}  // namespace hymet
