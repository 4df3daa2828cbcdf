#pragma once

#include <memory>
#include <optional>
#include <span>

#include "backends/embedded/tail.hpp"
#include "backends/embedded/tile_directory.hpp"
#include "backends/embedded/tiles/block_digests.hpp"
#include "backends/embedded/tiles/row_set.hpp"

namespace hymet {

/// A tile that a read is coming to. It is not parsed until its rows are asked for.
class OpenTile {
 public:
  OpenTile(const Transaction& transaction, const TileEntry& entry,
           std::span<const ColumnId> columns);

  const TileEntry& entry() const { return entry_; }
  RowSet& current() { return current_ ? *current_ : open(current_, RowSet::Part::current); }
  RowSet& past() { return past_ ? *past_ : open(past_, RowSet::Part::past); }

  /// A read of the past uses so much of each tile that many tiles outgrow the processor's cache.
  void prefetch_past() const {
    if (!past_ || !current_) return;
    current_->prefetch();
    past_->prefetch();
  }

  /// Frees its memory for the next tile to use, until its rows are asked for again.
  void close() { current_.reset(); }

  /// For the reader to remember the stations for which it has any use for this tile.
  std::optional<StationSet> wanted;

 private:
  RowSet& open(std::unique_ptr<RowSet>& rows, RowSet::Part part);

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

  /// Sums up the first `columns` of the tiles whose every version is selected, for walk() to offer.
  void make_digests(std::size_t columns);

  /// Calls visit(piece) for each of the station's pieces in order, until it returns false. A tile
  /// is passed over if the tail has nothing for it, and either the station is not among
  /// wants(tile, selected stations), or take(digest) is true of a digest that covers it.
  template <class Wants, class Take, class Visit>
  bool walk(StationNumber station, Wants wants, Take take, Visit visit);

 private:
  /// Of the tiles from `first` up to `end`.
  struct Digested {
    std::size_t first;
    std::size_t end;
    BlockDigests digests;
  };

  OpenTile* tile_at(std::size_t place) {
    return place < tiles_.size() || find_more_tiles() ? &tiles_[place] : nullptr;
  }
  /// Moves those found before.
  bool find_more_tiles();
  /// Takes from `runs` those that come next and must be read together, since they share a time.
  RunRange take_stretch(RowSet& rows, RunRange& runs) const;

  const Transaction& transaction_;
  TailSelection selection_;
  std::span<const ColumnId> columns_;
  bool forward_;
  TileCursor cursor_;
  std::vector<OpenTile> tiles_;
  std::vector<Digested> digested_;
  Batch tail_;
  std::optional<Batch> tail_rows_;
};

template <class Wants, class Take, class Visit>
bool BlockReader::walk(StationNumber station, Wants wants, Take take, Visit visit) {
  const RowRange own = tail_.empty() ? RowRange() : rows_of(tail_, station, {});
  const bool has_tail = !own.empty();
  const auto tail_in = [&](TimeRange times) {
    const bool may_have =
        has_tail && times.overlaps({tail_.times[own.first], tail_.times[own.end - 1]});
    return may_have ? rows_of(tail_, station, times) : RowRange();
  };
  const auto visit_tail = [&](TimeRange times) {
    const RowRange rows = tail_in(times);
    return rows.empty() ||
           visit(Piece{
               station, {tail_.times[rows.first], tail_.times[rows.end - 1]}, nullptr, {}, rows});
  };

  TimeRange left;
  // Visits the rows in the tail that come before a span, and moves beyond it.
  const auto reach = [&](TimeRange span) {
    const TimeRange before{left.first, span.first.previous()};
    const TimeRange after{span.last.next(), left.last};
    left = forward_ ? after : before;
    return !has_tail || visit_tail(forward_ ? before : after);
  };

  constexpr std::size_t many_tiles = 32;
  auto digested = digested_.begin();
  for (std::size_t place = 0; OpenTile* tile = tile_at(place); ++place) {
    if (digested != digested_.end() && digested->first == place) {
      const Digested& tiles = *digested++;
      const Digest* digest = tiles.digests.find(station);
      if (digest != nullptr && (digest->rows == 0 || tail_in(digest->span).empty())) {
        if (digest->rows != 0 && !reach(digest->span)) return false;
        if (digest->rows == 0 || take(*digest)) {
          place = tiles.end - 1;
          continue;
        }
      }
    }
    if (!tile->wanted) tile->wanted = wants(*tile, selection_.stations);
    if ((*tile->wanted & station_bit(station)) == 0 && tail_in(tile->entry().span).empty())
      continue;
    if (tiles_.size() > many_tiles && place + 1 < tiles_.size()) tiles_[place + 1].prefetch_past();
    RowSet& rows = tile->current();
    for (RunRange runs = rows.runs(station, selection_.times); !runs.empty();) {
      const RunRange stretch = take_stretch(rows, runs);
      const TimeRange span{rows.span(stretch.first).first, rows.span(stretch.end - 1).last};
      if (!reach(span) || !visit(Piece{station, span, tile, stretch, tail_in(span)})) return false;
    }
  }
  return visit_tail(left);
}

}  // namespace hymet
