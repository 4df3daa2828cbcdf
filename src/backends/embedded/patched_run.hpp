#pragma once

// A stored run as it reads at some revision, without decoding it: a few cells are patched from the
// tile's past or from the tail, and the rest are read in place. Rows are matched by time alone, so
// this serves only datasets without extra keys.

#include <vector>

#include "backends/embedded/block_reader.hpp"

namespace hymet {

class PatchedRun final : public Run {
 public:
  /// Stored rows that all exist at the revision or, if there are none, the tail's rows at `time`.
  struct Stretch {
    RowRange stored;
    Time time;
  };

  /// `columns` are those of the block's reader, with the presence column last.
  PatchedRun(Revision revision, std::span<const ColumnId> columns)
      : revision_(revision), columns_(columns), open_(columns.size()) {}

  /// Moves to a piece of one run, and divides its rows within `wanted`, in order.
  const std::vector<Stretch>& enter(const Piece& piece, const Batch& tail, TimeRange wanted);
  /// Becomes the stored rows of one of those stretches.
  void point_at(RowRange stored);

  std::size_t lower_bound(Time time) override;
  void read_times(std::size_t first, std::span<Time> out) override;
  void read(std::size_t column, std::size_t first, std::span<Cell> out) override;
  void read_row(std::size_t row, std::span<Cell> out) override;
  const TextPool& texts() const override { return texts_; }
  bool summarise(std::size_t column, Summary& out) override;
  std::optional<Bounds> bounds(std::size_t column) override;

 private:
  struct Patch {
    std::size_t row;
    Cell cell;
    Origin origin;
  };
  struct OpenColumn {
    std::uint64_t piece = 0;  ///< The one that the rest is for.
    std::optional<CellsReader> stored;
    std::vector<Patch> patches;  ///< In order of row.
  };
  static constexpr std::size_t unstored = Run::max_rows;

  const RowsReader& times() {
    return times_ ? *times_
                  : times_.emplace(current_->row_bytes(run_), current_->size(run_),
                                   current_->span(run_).first);
  }
  bool has_newer_rows() { return current_->newest_row(run_) > revision_; }
  RunRange past_runs();
  void match_tail();
  void divide();
  OpenColumn& open(std::size_t column);
  /// Of a column that is open.
  const CellsReader& stored_cells(std::size_t column);
  void read_past_rows(std::span<const Patch> likely);
  void take_from_past(std::size_t column, std::vector<Patch>& patches);
  void take_from_tail(std::size_t column, std::vector<Patch>& patches);

  Revision revision_;
  std::span<const ColumnId> columns_;
  std::vector<OpenColumn> open_;
  std::uint64_t piece_number_ = 0;

  OpenTile* tile_ = nullptr;
  RowSet* current_ = nullptr;
  std::size_t run_ = 0;
  RowRange chosen_;        ///< The stored rows within the times asked for.
  std::size_t first_ = 0;  ///< The stored row that is this run's first.
  std::optional<RowsReader> times_;
  std::optional<RunRange> past_runs_;
  /// A row of those runs, and the stored row that has its time.
  struct PastRow {
    std::size_t stored;
    Origin origin;
  };
  std::vector<PastRow> past_rows_;  ///< Empty until they are needed.
  const Batch* tail_ = nullptr;
  RowRange tail_rows_;
  std::vector<std::size_t> tail_matches_;  ///< For each of those, its stored row or `unstored`.
  std::array<Cell, Run::max_rows> presence_;
  std::vector<Stretch> stretches_;
  TextPool texts_;
};

}  // namespace hymet
