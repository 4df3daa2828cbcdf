#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace hymet::xlsx {

/// Cells that are merged down a column, of which a workbook fills only the first. A label there,
/// such as a station, holds for every row. A measure does not: a day's rain would be counted anew
/// for each hour.
class Merges {
 public:
  /// Rows and columns count from 1.
  void add(std::size_t column, std::uint64_t first_row, std::uint64_t last_row);
  /// Forgets those that start in this row or above it.
  void drop_through(std::uint64_t row);
  std::size_t size() const { return last_rows_.size(); }

  /// Offers each label, as it was written, in the order of the sheet.
  void meet(std::size_t column, std::uint64_t row, std::string_view text);
  /// The first label right of a column that reaches into this row, with its own column; or 0.
  std::pair<std::size_t, std::string_view> next(std::size_t column, std::uint64_t row);

 private:
  struct Label {
    std::uint64_t last_row;
    std::string text;
  };

  std::map<std::pair<std::uint64_t, std::size_t>, std::uint64_t> last_rows_;  // by row and column
  std::map<std::size_t, Label> open_;                                         // by column
};

}  // namespace hymet::xlsx
