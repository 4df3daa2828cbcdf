#pragma once

// The stored form of one run: its rows' times and origins, and each column's cells.

#include <optional>
#include <span>
#include <string>

#include "backends/embedded/tiles/sequence.hpp"
#include "core/batch.hpp"

namespace hymet {

/// A tile may be encoded before its commit has a revision, so pending_revision has a code of its
/// own, which is read as the revision in the tile's directory entry.
std::int64_t revision_code(Revision revision);
Revision coded_revision(std::int64_t code, Revision of_tile);

void encode_rows(std::string& out, std::span<const Time> times, std::span<const Origin> origins);

class RowsReader {
 public:
  RowsReader(std::string_view body, std::size_t rows, Time first);

  std::size_t lower_bound(Time time) const;
  void read_times(std::size_t first, std::span<Time> out) const;
  void read_origins(std::size_t first, std::span<Origin> out, Revision of_tile) const;

 private:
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

  void read(std::size_t first, std::span<Cell> out, TextPool& texts) const;

  /// Whether any cell's origin differs from its row's.
  bool has_origins() const;
  /// Replaces, in `out`, the row origins of such cells.
  void read_origins(std::size_t first, std::span<Origin> out, Revision of_tile) const;

 private:
  void adopt_texts(std::span<Cell> cells, TextPool& texts) const;

  ByteReader rest_;  ///< The dictionary, then the origins.
  std::size_t rows_;
  std::uint8_t parts_ = 0;
  Sequence tags_;
  Sequence payloads_;
};

}  // namespace hymet
