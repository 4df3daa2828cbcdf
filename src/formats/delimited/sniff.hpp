#pragma once

#include <cstdint>
#include <optional>

#include "formats/delimited/scanner.hpp"
#include "formats/records.hpp"

namespace hymet {

/// What the first lines of a delimited text show.
struct Sniffed {
  Dialect dialect;
  Header header;
  std::size_t data_offset = 0;  ///< Within the head.
  std::uint64_t data_line = 0;
};

/// Finds the separator, and the header below any titles. `head` holds whole lines, the first of
/// which has the number `line`. Gives nothing if the text starts with data, and no names are given.
std::optional<Sniffed> sniff(std::string_view head, char line_end, std::uint64_t line,
                             const ReadOptions& options);

/// Whether a line that starts with `#` could as well be a row. `fields` go up to its last that is
/// not empty, and `names` are the table's columns.
bool has_shape_of_row(std::span<const std::string_view> fields, char separator,
                      std::span<const std::string> names);

/// The fields of one line, up to the last that is not empty; none if its quoting is broken.
std::vector<std::string> fields_of(std::string_view line, char separator);

}  // namespace hymet
