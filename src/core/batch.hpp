#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "core/cell.hpp"
#include "core/origin.hpp"
#include "core/time.hpp"

namespace hymet {

/// A station's place in its dataset's list, in order of first appearance.
using StationNumber = std::uint32_t;

/// Names a column within a dataset, for good: renaming an element keeps its id.
using ColumnId = std::uint32_t;

/// Holds 1 while a row exists, and is withdrawn with it. The store maintains it; loads leave it
/// out.
inline constexpr ColumnId presence_column = 0;
inline constexpr std::size_t max_keys = 8;
constexpr ColumnId key_column(std::size_t key) { return static_cast<ColumnId>(1 + key); }
constexpr ColumnId element_column(std::size_t element) { return key_column(max_keys + element); }
constexpr bool is_key(ColumnId id) { return id != presence_column && id < element_column(0); }

struct Column {
  ColumnId id = 0;
  std::vector<Cell> cells;
  std::vector<Origin> origins;  ///< Empty where every cell has its row's origin.
};

/// Rows, column by column. A row's key is its station, its time and its cells in the key columns.
/// A column that is not there is absent in every row.
struct Batch {
  std::vector<StationNumber> stations;
  std::vector<Time> times;
  std::vector<Origin> origins;
  std::vector<std::uint64_t> lines;  ///< In a load, each row's line in its source; else empty.
  std::vector<Column> columns;       ///< In order of id.
  TextPool texts;

  std::size_t size() const { return times.size(); }
  bool empty() const { return times.empty(); }

  const Column* find(ColumnId id) const;
  /// The column, added with absent cells if need be. Adding one moves the others.
  Column& column(ColumnId id);

  Origin origin(const Column& column, std::size_t row) const {
    return column.origins.empty() ? origins[row] : column.origins[row];
  }
  /// Sets one cell of one of this batch's columns. Its text must be in this batch's pool.
  void set(Column& column, std::size_t row, Cell cell, Origin origin);

  /// Makes room for the keys of this many rows in all.
  void reserve(std::size_t rows);
  /// Lengthens every column to size(), with absent cells.
  void fill_columns();

  /// Adds the given rows of another batch, in the order given.
  void append(const Batch& from, std::span<const std::uint32_t> rows);
  void append(const Batch& from);
  /// The same, but with every cell outside the keys absent.
  void append_keys(const Batch& from, std::span<const std::uint32_t> rows);
  Batch take(std::span<const std::uint32_t> rows) const;
};

/// Orders rows by station number, time and keys.
std::strong_ordering compare_keys(const Batch& a, std::size_t a_row, const Batch& b,
                                  std::size_t b_row);

/// The row numbers in the order of compare_keys(); rows with one key keep their order.
std::vector<std::uint32_t> key_order(const Batch& batch);

}  // namespace hymet
