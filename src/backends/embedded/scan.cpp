#include "backends/embedded/scan.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "backends/embedded/block_reader.hpp"
#include "backends/embedded/patched_run.hpp"
#include "backends/embedded/tiles/cross_section.hpp"
#include "observations/batch_run.hpp"
#include "observations/skimmer.hpp"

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
  }

  /// Those selected, then any keys that are not, then the presence column.
  std::span<const ColumnId> columns() const { return columns_; }

  /// Offers digests to `skimmer` in place of the pieces that they cover.
  void skim_for(Skimmer& skimmer) { skimmer_ = &skimmer; }

  /// `wants` is as for BlockReader::walk(), and `visit(reader, piece)` gives a Next. Returns
  /// whether more may remain.
  template <class Wants, class Visit>
  bool run(ScanPosition& position, Wants wants, Visit visit) {
    if (selection_.times.empty()) position.station = selection_.stations.size();
    for (const StationNumber station : selection_.stations.subspan(position.station)) {
      if (block_of(station) >= blocks_.size()) blocks_.resize(block_of(station) + 1);
      blocks_[block_of(station)].stations |= station_bit(station);
    }
    const auto take = [this](const Digest& digest) { return skimmer_->take(digest); };
    Next next = Next::more;
    while (position.station < selection_.stations.size() && next != Next::pause) {
      const StationNumber station = selection_.stations[position.station];
      BlockReader& reader = reader_for(station, position.remaining);
      reader.walk(station, wants, take, [&](const Piece& piece) {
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
    std::unique_ptr<BlockReader>& reader = resumes ? resumed_ : blocks_[block].reader;
    if (!reader) {
      const StationSet stations = resumes ? station_bit(station) : blocks_[block].stations;
      reader = std::make_unique<BlockReader>(
          transaction_, Block{dataset_.id, block},
          TailSelection{times, selection_.revision, stations}, columns_,
          selection_.newest_first ? TileCursor::Order::newest_first
                                  : TileCursor::Order::oldest_first);
      if (skimmer_ != nullptr) reader->make_digests(selection_.columns.size());
    }
    return *reader;
  }

  struct SelectedBlock {
    StationSet stations = 0;
    std::unique_ptr<BlockReader> reader;
  };

  const Transaction& transaction_;
  const Dataset& dataset_;
  const Selection& selection_;
  std::vector<ColumnId> columns_;
  Skimmer* skimmer_ = nullptr;
  std::vector<SelectedBlock> blocks_;
  std::unique_ptr<BlockReader> resumed_;  ///< For the rest of the station where the scan paused.
};

/// Shows pieces to a visitor: in place where the stored runs are the answer, patched where they
/// nearly are, and otherwise decoded and merged.
class RunFeed {
 public:
  RunFeed(const Dataset& dataset, const Selection& selection, std::span<const ColumnId> columns,
          const ScanPosition& position, RunVisitor& visitor, Skimmer* skimmer)
      : has_keys_(!dataset.definition->keys.empty()),
        selection_(selection),
        position_(position),
        visitor_(visitor),
        skimmer_(skimmer),
        bounds_(selection.columns.size()),
        tested_(selection.columns.size()),
        patched_(selection.revision, columns) {
    std::iota(tested_.begin(), tested_.end(), 0);
    if (skimmer == nullptr) return;
    tested_.assign(skimmer->tested_columns().begin(), skimmer->tested_columns().end());
    if (selection.times.first == selection.times.last && !has_keys_ &&
        skimmer->takes_cross_sections()) {
      across_.emplace(selection.times.first);
    }
  }

  StationSet wants(OpenTile& tile, StationSet selected) {
    if (!may_match(tile)) {
      tile.close();
      return 0;
    }
    tile.current().prefetch_indexes(selection_.columns.size());
    // A few stations are quicker to try as they come.
    constexpr int few = 8;
    if (tested_.empty() || reads_past(tile) || std::popcount(selected) <= few) return selected;
    return matching_stations(tile.current());
  }

  Next feed(BlockReader& reader, const Piece& piece) {
    if (!across_) return feed_alone(reader, piece);
    if (piece.tile != nullptr && is_answer(piece)) {
      across_->add(piece.tile->current(), piece.runs.first);
      return across_->size() == Run::max_rows ? finish() : Next::more;
    }
    const Next before = finish();
    const Next next = feed_alone(reader, piece);
    return before == Next::pause ? before : next;
  }

  /// Shows the rows that have been held back. Their readers must still be open.
  Next finish() {
    if (!across_ || across_->size() == 0) return Next::more;
    const Next next = skimmer_->visit_across(*across_, across_->stations());
    across_->clear();
    return next;
  }

 private:
  Next feed_alone(BlockReader& reader, const Piece& piece) {
    if (piece.tile == nullptr) return feed_tail(reader, piece.station, piece.span);
    // A fold during a pause may have joined rows that have been visited to rows that have not.
    const TimeRange remaining = position_.remaining;
    if (remaining.contains(piece.span.first) && remaining.contains(piece.span.last)) {
      if (is_answer(piece)) return feed_stored(piece);
      if (is_all_later(piece)) return Next::more;
      if (!has_keys_ && piece.runs.end - piece.runs.first == 1) return feed_patched(reader, piece);
    }
    const Batch rows = rows_as_of(reader.versions(piece), selection_.revision);
    return feed_rows(rows, {0, rows.size()});
  }

  bool reads_past(const OpenTile& tile) const {
    return tile.entry().revision > selection_.revision;
  }

  bool may_match(OpenTile& tile) {
    for (const std::size_t column : tested_) {
      std::optional<Bounds>& bounds = bounds_[column] = tile.current().bounds(column);
      if (!bounds || !reads_past(tile)) continue;
      const std::optional<Bounds> past = tile.past().bounds(column);
      if (past) {
        bounds->include(*past);
      } else {
        bounds.reset();
      }
    }
    return visitor_.may_match(bounds_);
  }

  /// Runs are tried in groups first, since a rare value is in few of them.
  StationSet matching_stations(RowSet& rows) {
    constexpr std::size_t group = 8;
    StationSet stations = 0;
    for (std::size_t first = 0; first < rows.runs().end; first += group) {
      const std::size_t end = std::min(first + group, rows.runs().end);
      if (!may_match(rows, {first, end})) continue;
      for (std::size_t run = first; run < end; ++run) {
        if (may_match(rows, {run, run + 1})) stations |= station_bit(rows.station(run));
      }
    }
    return stations;
  }

  bool may_match(RowSet& rows, RunRange runs) {
    for (const std::size_t column : tested_) {
      std::optional<Bounds>& bounds = bounds_[column] = Bounds();
      for (std::size_t run = runs.first; bounds && run < runs.end; ++run) {
        if (Summary summary; rows.summarise(column, run, summary)) {
          bounds->include(summary.bounds());
        } else {
          bounds.reset();
        }
      }
    }
    return visitor_.may_match(bounds_);
  }

  bool is_answer(const Piece& piece) const {
    RowSet& rows = piece.tile->current();
    for (std::size_t run = piece.runs.first; run < piece.runs.end; ++run) {
      if (rows.hides_rows(run) || rows.newest(run) > selection_.revision) return false;
    }
    return piece.tail.empty();
  }

  /// Whether none of its rows had been written at the selected revision.
  bool is_all_later(const Piece& piece) const {
    const auto are_later = [this](RowSet& rows, RunRange runs) {
      for (std::size_t run = runs.first; run < runs.end; ++run) {
        if (rows.oldest(run) <= selection_.revision) return false;
      }
      return true;
    };
    OpenTile& tile = *piece.tile;
    return piece.tail.empty() && are_later(tile.current(), piece.runs) &&
           are_later(tile.past(), tile.past().runs(piece.station, piece.span));
  }

  Next feed_stored(const Piece& piece) {
    return visit_each_run(piece.runs.end - piece.runs.first, selection_.newest_first,
                          [&](std::size_t place) {
                            stored_.point_at(piece.tile->current(), piece.runs.first + place);
                            return visitor_.visit(stored_);
                          });
  }

  Next feed_patched(BlockReader& reader, const Piece& piece) {
    const auto& stretches = patched_.enter(piece, reader.tail(), selection_.times);
    return visit_each_run(stretches.size(), selection_.newest_first, [&](std::size_t place) {
      const auto& [stored, time] = stretches[place];
      if (stored.empty()) return feed_tail(reader, piece.station, {time, time});
      patched_.point_at(stored);
      return visitor_.visit(patched_);
    });
  }

  Next feed_tail(BlockReader& reader, StationNumber station, TimeRange times) {
    const Batch& rows = reader.tail_rows();
    return feed_rows(rows, rows_of(rows, station, times));
  }

  Next feed_rows(const Batch& rows, RowRange range) {
    return visit_as_runs(rows, range.first, range.end, selection_.columns, selection_.newest_first,
                         visitor_);
  }

  bool has_keys_;
  const Selection& selection_;
  const ScanPosition& position_;
  RunVisitor& visitor_;
  Skimmer* skimmer_;  ///< The visitor, if it is one.
  std::vector<std::optional<Bounds>> bounds_;
  std::vector<std::size_t> tested_;  ///< The others' bounds are left unknown.
  StoredRun stored_;
  PatchedRun patched_;
  std::optional<CrossSection> across_;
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
  StationWalk walk(transaction, dataset, selection);
  auto* skimmer = dynamic_cast<Skimmer*>(&visitor);
  if (skimmer != nullptr && skimmer->takes_digests()) walk.skim_for(*skimmer);
  RunFeed feed(dataset, selection, walk.columns(), position, visitor, skimmer);
  const bool more = walk.run(
      position, [&](OpenTile& tile, StationSet selected) { return feed.wants(tile, selected); },
      [&](BlockReader& reader, const Piece& piece) { return feed.feed(reader, piece); });
  feed.finish();
  return more;
}

bool scan_versions(const Transaction& transaction, const Dataset& dataset,
                   const Selection& selection, Revision changed_after, ScanPosition& position,
                   const std::function<bool(const Batch&)>& visit) {
  const auto wants = [&](const OpenTile& tile, StationSet selected) {
    return tile.entry().revision > changed_after ? selected : 0;
  };
  const auto feed = [&](const BlockReader& reader, const Piece& piece) {
    if (!has_version_after(reader, piece, changed_after)) return Next::more;
    Batch versions = reader.versions(piece);
    hide_versions_after(versions, selection.revision);
    return versions.empty() || visit(versions) ? Next::more : Next::pause;
  };
  return StationWalk(transaction, dataset, selection).run(position, wants, feed);
}

}  // namespace hymet
