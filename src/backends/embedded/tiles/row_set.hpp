#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "backends/embedded/tiles/run_codec.hpp"
#include "backends/embedded/tiles/section.hpp"

namespace hymet {

/// Runs `first` up to `end` of a row set.
struct RunRange {
  std::size_t first = 0;
  std::size_t end = 0;

  bool empty() const { return first >= end; }
};

/// A tile's current or past versions, read in place. Each part is checked when it is first used.
class RowSet {
 public:
  enum class Part : std::uint8_t { current, past };

  /// `columns` are those that will be read, named below by their places in it. It must outlive
  /// this.
  RowSet(std::string_view tile, Part part, Revision of_tile, std::span<const ColumnId> columns);

  RunRange runs() const { return {0, run_count_}; }
  /// The runs of one station that overlap `times`.
  RunRange runs(StationNumber wanted, TimeRange times);

  StationNumber station(std::size_t run) {
    return static_cast<StationNumber>(figure(row_figure::station, run));
  }
  std::size_t size(std::size_t run) { return figure(row_figure::rows, run); }
  TimeRange span(std::size_t run) {
    return {Time::from_key(figure(row_figure::first_time, run)),
            Time::from_key(figure(row_figure::last_time, run))};
  }
  /// Whether it has rows that were withdrawn, and are kept only for their ranks.
  bool hides_rows(std::size_t run) { return figure(row_figure::hidden_rows, run) != 0; }
  /// Bounds on the revisions of its versions.
  Revision oldest(std::size_t run) {
    return coded_revision(figure(row_figure::oldest_revision, run), of_tile_);
  }
  Revision newest(std::size_t run) {
    return coded_revision(figure(row_figure::newest_revision, run), of_tile_);
  }

  /// No row was created or withdrawn later than this.
  Revision newest_row(std::size_t run) {
    return coded_revision(figure(row_figure::newest_row_revision, run), of_tile_);
  }

  std::string_view row_bytes(std::size_t run) { return row_section().body(run); }
  RowsReader rows(std::size_t run) { return {row_bytes(run), size(run), span(run).first}; }
  CellsReader cells(std::size_t column, std::size_t run) {
    return {cell_bytes(column, run), size(run)};
  }
  std::string_view cell_bytes(std::size_t column, std::size_t run) {
    CellSection* section = cell_section(column);
    return section != nullptr ? section->body(run) : std::string_view();
  }
  Revision newest(std::size_t column, std::size_t run) {
    CellSection* section = cell_section(column);
    return section != nullptr
               ? coded_revision(section->figure(cell_figure::newest_revision, run), of_tile_)
               : 0;
  }
  bool summarise(std::size_t column, std::size_t run, Summary& out) {
    const CellSection* section = cell_section(column);
    out = {};
    if (section == nullptr) return true;
    out.scale = static_cast<int>(section->figure(cell_figure::scale, run));
    out.count = static_cast<std::uint32_t>(section->figure(cell_figure::count, run));
    out.min = section->figure(cell_figure::min, run);
    out.max = section->figure(cell_figure::max, run);
    out.sum = section->figure(cell_figure::sum, run);
    return out.scale != cell_figure::no_summary;
  }
  std::optional<Bounds> bounds(std::size_t column) const;

  /// Asks the processor for the indexes of the rows and of the first `columns`, so that it waits
  /// for memory once rather than for each.
  void prefetch_indexes(std::size_t columns) const;
  /// Asks the processor for what the next station is likely to need.
  void prefetch() const;

  /// Decodes the rows of a run that lie within `times`, with their origins.
  void append_to(Batch& out, std::size_t run, TimeRange times);

 private:
  using RowSection = Section<row_figure::total>;
  using CellSection = Section<cell_figure::total>;
  struct Slot {
    Slot() {}  // NOLINT(modernize-use-equals-default): that would clear every section first
    enum : std::uint8_t { unopened, absent, opened } state = unopened;
    CellSection section;
  };

  std::int64_t figure(std::size_t which, std::size_t run) {
    return row_section().figure(which, run);
  }
  RowSection& row_section() {
    if (!has_row_section_) [[unlikely]]
      open_row_section();
    return row_section_;
  }
  /// Null if the column is absent throughout.
  CellSection* cell_section(std::size_t column) {
    if (slots_.empty() || slots_[column].state == Slot::unopened) [[unlikely]]
      open_cell_section(column);
    return slots_[column].state == Slot::opened ? &slots_[column].section : nullptr;
  }
  void open_row_section();
  void open_cell_section(std::size_t column);
  std::optional<std::size_t> stored_place(std::size_t column) const;

  std::span<const ColumnId> columns_;
  Revision of_tile_;
  std::size_t run_count_ = 0;
  std::size_t column_count_ = 0;
  PackedArray ids_, offsets_, least_, greatest_;
  std::string_view sections_;
  bool has_row_section_ = false;
  RowSection row_section_;
  std::vector<Slot> slots_;
  std::size_t next_run_ = 0;  ///< Stations tend to be asked for in order, so this is tried first.
};

/// A stored run as a scan shows it.
class StoredRun final : public Run {
 public:
  /// Moves to another run. `rows` must outlive its use.
  void point_at(RowSet& rows, std::size_t run);

  std::size_t lower_bound(Time time) override;
  void read_times(std::size_t first, std::span<Time> out) override;
  void read(std::size_t column, std::size_t first, std::span<Cell> out) override;
  void read_row(std::size_t row, std::span<Cell> out) override;
  const TextPool& texts() const override { return texts_; }
  bool summarise(std::size_t column, Summary& out) override;

 private:
  const RowsReader& times() {
    return times_ ? *times_ : times_.emplace(rows_->row_bytes(run_), size_, span_.first);
  }

  RowSet* rows_ = nullptr;
  std::size_t run_ = 0;
  std::optional<RowsReader> times_;
  TextPool texts_;
};

}  // namespace hymet
