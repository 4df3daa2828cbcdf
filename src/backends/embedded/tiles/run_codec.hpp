#pragma once

// The stored form of one run: its rows' times and origins, and each column's cells.

#include <optional>
#include <span>
#include <string>

#include "backends/embedded/tiles/sequence.hpp"
#include "core/batch.hpp"
#include "observations/merge/versions.hpp"

namespace hymet {

/// A tile may be encoded before its commit has a revision, so pending_revision has a code of its
/// own, which is read as the revision in the tile's directory entry.
inline constexpr std::int64_t pending_code = 1;
constexpr std::int64_t revision_code(Revision revision) {
  return revision == pending_revision ? pending_code : static_cast<std::int64_t>(revision) + 1;
}
constexpr Revision coded_revision(std::int64_t code, Revision of_tile) {
  return code == pending_code ? of_tile : static_cast<Revision>(code - 1);
}

/// Rows `first` up to `end` of a run or a batch.
struct RowRange {
  std::size_t first = 0;
  std::size_t end = 0;

  bool empty() const { return first >= end; }
};

void encode_rows(std::string& out, std::span<const Time> times, std::span<const Origin> origins);

class RowsReader {
 public:
  RowsReader(std::string_view body, std::size_t rows, Time first);

  std::size_t lower_bound(Time time) const;
  Time time_at(std::size_t row) const {
    return Time::from_key(first_key_ + (static_cast<std::int64_t>(row) + skips_[row]) * step_);
  }
  void read_times(std::size_t first, std::span<Time> out) const;
  void read_origins(std::size_t first, std::span<Origin> out, Revision of_tile) const;

 private:
  friend class CellsReader;

  ByteReader origins_;
  std::size_t rows_;
  std::int64_t first_key_;
  std::int64_t step_;
  Sequence skips_;  ///< How many steps each row lies beyond its own number of them.
};

struct RunCells {
  std::span<const Cell> cells;
  const TextPool& texts;
  std::span<const Origin> origins;  ///< Empty where they are those of the rows.
  std::span<const Origin> row_origins;
};

/// Appends nothing for cells that are all absent. Numbers may come back with more trailing zeros.
std::optional<Summary> encode_cells(std::string& out, const RunCells& run);

class CellsReader {
 public:
  CellsReader(std::string_view body, std::size_t rows);

  Cell at(std::size_t row, TextPool& texts) const;
  void read(std::size_t first, std::span<Cell> out, TextPool& texts) const;

  /// Whether any cell's origin differs from its row's.
  bool has_origins() const;
  /// Replaces, in `out`, the row origins of such cells.
  void read_origins(std::size_t first, std::span<Origin> out, Revision of_tile) const;
  /// Those of `among` whose cells are newer than `revision`, in order. They are kept in `room`.
  std::span<const std::int64_t> rows_written_after(Revision revision, Revision of_tile,
                                                   const RowsReader& rows, RowRange among,
                                                   RunWords& room) const;

 private:
  ByteReader own_origins() const;
  void adopt_texts(std::span<Cell> cells, TextPool& texts) const;

  ByteReader rest_;  ///< The dictionary, then the origins.
  std::size_t rows_;
  std::uint8_t parts_ = 0;
  std::int64_t factor_ = 1;  ///< What the stored payloads have been divided by.
  Sequence tags_;
  Sequence payloads_;
};

}  // namespace hymet
