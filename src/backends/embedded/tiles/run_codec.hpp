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

/// One bit for each 32 rows of a run marks where its exceptions lie, so that most reads of a single
/// cell need not look for them.
constexpr std::uint8_t mark_of(std::size_t row) {
  return static_cast<std::uint8_t>(1U << (row / 32));
}

/// The first byte of a run's cells: their usual tag, and above it a bit for each optional part.
namespace cells_head {
enum : std::uint8_t { tag = 31, dictionary = 32, own_origins = 64, factor = 128 };
}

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

  Cell at(std::size_t row, TextPool& texts) const {
    if (is_marked(unusual_tags_, row) || usual_tag_ < Cell::whole || usual_tag_ >= Cell::missing) {
      return unusual_at(row, texts);
    }
    return Cell(usual_tag_, payloads_[row] * factor_);
  }
  void read(std::size_t first, std::span<Cell> out, TextPool& texts) const;

  /// Whether any cell's origin differs from its row's.
  bool has_origins() const { return own_origins_ != 0; }
  bool has_own_origin(std::size_t row) const {
    return is_marked(own_origins_, row) && own_code(row) != 0;
  }
  /// Replaces, in `out`, the row origins of such cells.
  void read_origins(std::size_t first, std::span<Origin> out, Revision of_tile) const;

  /// Those of `among` whose cells are newer than `revision`, in order. They are kept in `room`.
  /// `rows` may be null if no row's own origin is newer.
  std::span<const std::int64_t> rows_written_after(Revision revision, Revision of_tile,
                                                   const RowsReader* rows, RowRange among,
                                                   RunWords& room) const;

 private:
  static bool is_marked(std::uint8_t marks, std::size_t row) { return (marks & mark_of(row)) != 0; }
  Cell unusual_at(std::size_t row, TextPool& texts) const;
  bool may_have_origins(RowRange rows) const;
  std::int64_t own_code(std::size_t row) const;
  ByteReader after_tags() const;
  ByteReader after_dictionary() const;
  void adopt_texts(std::span<Cell> cells, TextPool& texts) const;

  ByteReader rest_;  ///< The tags, the dictionary and the origins, as far as there are any.
  std::size_t rows_;
  Cell::Tag usual_tag_ = Cell::absent;
  bool has_dictionary_ = false;
  std::uint8_t unusual_tags_ = 0;  ///< Marks, by mark_of().
  std::uint8_t own_origins_ = 0;
  std::int64_t factor_ = 1;  ///< What the stored payloads have been divided by.
  Sequence payloads_;
};

inline CellsReader::CellsReader(std::string_view body, std::size_t rows)
    : rest_(body), rows_(rows) {
  if (body.empty()) return;
  const auto head = rest_.fixed<std::uint8_t>();
  usual_tag_ = static_cast<Cell::Tag>(head & cells_head::tag);
  has_dictionary_ = (head & cells_head::dictionary) != 0;
  unusual_tags_ = rest_.fixed<std::uint8_t>();
  if ((head & cells_head::own_origins) != 0) own_origins_ = rest_.fixed<std::uint8_t>();
  if ((head & cells_head::factor) != 0) factor_ = rest_.signed_varint();
  payloads_.open(rest_, rows);
}

}  // namespace hymet
