#pragma once

// The rows of an answer, as they pass from a query to the writer of a format.

#include <cstdint>
#include <span>
#include <string>

#include "core/cell.hpp"
#include "core/time.hpp"

namespace hymet {

enum class FieldType : std::uint8_t { number, text, time };

struct Field {
  std::string name;
  FieldType type = FieldType::number;
  std::string unit;
};

/// A field of type `time` holds these in place of true cells.
constexpr Cell time_cell(Time time) { return Cell::from_word(time.key()); }
constexpr Time time_in(Cell cell) { return Time::from_key(cell.word()); }
inline constexpr Time no_time = Time::earliest();

/// One field of some rows.
struct CellSpan {
  const Cell* cells = nullptr;
  const TextPool* texts = nullptr;
  std::size_t stride = 1;  ///< 0 where every row has the same cell.

  Cell operator[](std::size_t row) const { return cells[row * stride]; }
};

/// Whether a cell shows a value rather than a blank.
inline bool has_value(Cell cell, const TextPool& texts) {
  if (cell.tag() == Cell::noted) return !texts.noted(cell).number.empty();
  return cell.is_plain_number() || cell.tag() == Cell::text;
}

/// A few rows, valid only during the call that they are passed to.
struct Rows {
  std::size_t size = 0;
  std::span<const CellSpan> fields;
};

}  // namespace hymet
