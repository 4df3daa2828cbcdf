#include "backends/embedded/scan.hpp"

#include <algorithm>

#include "backends/embedded/block_reader.hpp"
#include "observations/batch_run.hpp"

namespace hymet {
namespace {

using Next = RunVisitor::Next;

/// Takes the selected stations in turn from a position, and their pieces in turn.
class StationWalk {
 public:
  StationWalk(const Transaction& transaction, const Dataset& dataset, const Selection& selection)
      : transaction_(transaction),
        dataset_(dataset),
        selection_(selection),
        columns_(selection.columns) {
    // Versions can be told apart only with their keys and presence.
    for (std::size_t key = 0; key < dataset.definition->keys.size(); ++key) {
      if (std::ranges::count(columns_, key_column(key)) == 0) columns_.push_back(key_column(key));
    }
    columns_.push_back(presence_column);
    if (selection.stations.size() < block_stations) {
      stations_ = 0;
      for (const StationNumber station : selection.stations) stations_ |= station_bit(station);
    }
  }

  /// `visit(reader, piece)` gives a Next. Returns whether more may remain.
  template <class Wants, class Visit>
  bool run(ScanPosition& position, Wants wants, Visit visit) {
    if (selection_.times.empty()) position.station = selection_.stations.size();
    Next next = Next::more;
    while (position.station < selection_.stations.size() && next != Next::pause) {
      const StationNumber station = selection_.stations[position.station];
      BlockReader& reader = reader_for(station, position.remaining);
      reader.walk(station, wants, [&](const Piece& piece) {
        next = visit(reader, piece);
        if (next != Next::pause) return next == Next::more;
        if (selection_.newest_first) {
          position.remaining.last = piece.span.first.previous();
        } else {
          position.remaining.first = piece.span.last.next();
        }
        return false;
      });
      if (next != Next::pause || !position.remaining.overlaps(selection_.times)) {
        position = {position.station + 1, {}};
      }
    }
    return position.station < selection_.stations.size();
  }

 private:
  BlockReader& reader_for(StationNumber station, TimeRange remaining) {
    const BlockNumber block = block_of(station);
    const TimeRange all = selection_.times;
    const TimeRange times{std::max(all.first, remaining.first), std::min(all.last, remaining.last)};
    const bool resumes = times.first != all.first || times.last != all.last;
    if (block >= readers_.size()) readers_.resize(block + 1);
    std::unique_ptr<BlockReader>& reader = resumes ? resumed_ : readers_[block];
    if (!reader) {
      reader = std::make_unique<BlockReader>(
          transaction_, Block{dataset_.id, block},
          TailSelection{times, selection_.revision, resumes ? station_bit(station) : stations_},
          columns_,
          selection_.newest_first ? TileCursor::Order::newest_first
                                  : TileCursor::Order::oldest_first);
    }
    return *reader;
  }

  const Transaction& transaction_;
  const Dataset& dataset_;
  const Selection& selection_;
  std::vector<ColumnId> columns_;
  StationSet stations_ = all_stations;
  std::vector<std::unique_ptr<BlockReader>> readers_;
  std::unique_ptr<BlockReader> resumed_;  ///< For the rest of the station where the scan paused.
};

/// Shows pieces to a visitor: in place where the stored runs are the answer, else decoded.
class RunFeed {
 public:
  RunFeed(const Selection& selection, const ScanPosition& position, RunVisitor& visitor)
      : selection_(selection),
        position_(position),
        visitor_(visitor),
        bounds_(selection.columns.size()) {}

  bool wants(OpenTile& tile) {
    if (!tile.is_wanted)
      tile.is_wanted = tile.entry().revision > selection_.revision || may_match(tile);
    return *tile.is_wanted;
  }

  Next feed(BlockReader& reader, const Piece& piece) {
    if (piece.tile == nullptr) {
      const Batch& rows = reader.tail_rows();
      return feed_rows(rows, rows_of(rows, piece.station, piece.span));
    }
    if (!is_answer(piece)) {
      const Batch rows = rows_as_of(reader.versions(piece), selection_.revision);
      return feed_rows(rows, {0, rows.size()});
    }
    return feed_each(piece.runs.end - piece.runs.first, [&](std::size_t place) {
      stored_.point_at(piece.tile->current(), piece.runs.first + place);
      return visitor_.visit(stored_);
    });
  }

 private:
  bool may_match(OpenTile& tile) {
    for (std::size_t column = 0; column < bounds_.size(); ++column) {
      bounds_[column] = tile.current().bounds(column);
    }
    return visitor_.may_match(bounds_);
  }

  bool is_answer(const Piece& piece) const {
    // A fold during a pause may have joined rows that have been visited to rows that have not.
    const TimeRange remaining = position_.remaining;
    if (!piece.tail.empty() || !remaining.contains(piece.span.first) ||
        !remaining.contains(piece.span.last)) {
      return false;
    }
    RowSet& rows = piece.tile->current();
    for (std::size_t run = piece.runs.first; run < piece.runs.end; ++run) {
      if (rows.hides_rows(run) || rows.newest(run) > selection_.revision) return false;
    }
    return true;
  }

  Next feed_rows(const Batch& rows, RowRange range) {
    const std::size_t runs = (range.end - range.first + Run::max_rows - 1) / Run::max_rows;
    return feed_each(runs, [&](std::size_t place) {
      const std::size_t first = range.first + place * Run::max_rows;
      BatchRun run(rows, first, std::min(first + Run::max_rows, range.end), selection_.columns);
      return visitor_.visit(run);
    });
  }

  /// A pause waits for the end of the piece.
  template <class Visit>
  Next feed_each(std::size_t runs, Visit visit) const {
    Next result = Next::more;
    for (std::size_t done = 0; done < runs; ++done) {
      const Next next = visit(selection_.newest_first ? runs - 1 - done : done);
      if (next == Next::next_station) return next;
      if (next == Next::pause) result = next;
    }
    return result;
  }

  const Selection& selection_;
  const ScanPosition& position_;
  RunVisitor& visitor_;
  std::vector<std::optional<Bounds>> bounds_;
  StoredRun stored_;
};

bool has_version_after(const BlockReader& reader, const Piece& piece, Revision revision) {
  for (std::size_t row = piece.tail.first; row < piece.tail.end; ++row) {
    if (reader.tail().origins[row].revision() > revision) return true;
  }
  if (piece.tile == nullptr) return false;
  for (RowSet* rows : {&piece.tile->current(), &piece.tile->past()}) {
    const RunRange runs = rows->runs(piece.station, piece.span);
    for (std::size_t run = runs.first; run < runs.end; ++run) {
      if (rows->newest(run) > revision) return true;
    }
  }
  return false;
}

void hide_versions_after(Batch& versions, Revision revision) {
  for (Column& column : versions.columns) {
    if (is_key(column.id)) continue;
    for (std::size_t row = 0; row < versions.size(); ++row) {
      if (versions.origin(column, row).revision() > revision) column.cells[row] = Cell();
    }
  }
  drop_blank_rows(versions);
}

}  // namespace

bool scan_runs(const Transaction& transaction, const Dataset& dataset, const Selection& selection,
               ScanPosition& position, RunVisitor& visitor) {
  RunFeed feed(selection, position, visitor);
  return StationWalk(transaction, dataset, selection)
      .run(
          position, [&](OpenTile& tile) { return feed.wants(tile); },
          [&](BlockReader& reader, const Piece& piece) { return feed.feed(reader, piece); });
}

bool scan_versions(const Transaction& transaction, const Dataset& dataset,
                   const Selection& selection, Revision changed_after, ScanPosition& position,
                   const std::function<bool(const Batch&)>& visit) {
  const auto wants = [&](const OpenTile& tile) { return tile.entry().revision > changed_after; };
  const auto feed = [&](const BlockReader& reader, const Piece& piece) {
    if (!has_version_after(reader, piece, changed_after)) return Next::more;
    Batch versions = reader.versions(piece);
    hide_versions_after(versions, selection.revision);
    return versions.empty() || visit(versions) ? Next::more : Next::pause;
  };
  return StationWalk(transaction, dataset, selection).run(position, wants, feed);
}

}  // namespace hymet
