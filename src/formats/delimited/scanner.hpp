#pragma once

// The grammar of delimited text:
//
// - A line that starts with `#` is a comment. Blanks around a field are not part of it.
// - A quote opens a field only at its start; anywhere else it is an ordinary character (`5"`).
// - A quoted field may hold separators, line ends and `""`. If it is never closed, or more than
//   blanks follow the closing quote, its row is broken, and reading resumes on the next line.

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "formats/byte_source.hpp"
#include "formats/delimited/marks.hpp"

namespace hymet {

struct Dialect {
  char separator = ',';  ///< A space stands for any run of spaces and tabs.
  char line_end = '\n';
  bool has_comments = true;  ///< Else `#` is an ordinary character.
};

/// A carriage return if the start of a text has those alone, else a line feed.
char line_end_of(std::string_view head);

/// How many bytes at the start of `text` are whole rows, given that more text follows.
std::size_t whole_rows(std::string_view text, Dialect dialect);

/// Splits rows into fields. Vector code first marks every byte that could end a field, so the
/// scanner visits only those.
class Scanner {
 public:
  struct Row {
    enum Kind : std::uint8_t { fields, comment, broken } kind = fields;
    std::uint64_t line = 0;
    std::size_t count = 0;
    std::size_t extent = 0;  ///< The count without empty fields at the end; 0 for an empty row.
  };

  /// The window holds whole rows, and its first line has the number `line`.
  Scanner(Window window, Dialect dialect, std::uint64_t line);

  bool at_end() const { return at_ >= text_.size(); }
  std::size_t offset() const { return at_; }
  std::uint64_t line() const { return line_; }

  /// Reads one row, putting as many of its fields in `out` as fit. They last as long as the
  /// scanner, and come without quotes or formula guard.
  Row next(std::span<std::string_view> out);

 private:
  void take_plain_fields(Row& row, std::span<std::string_view> out);
  std::size_t next_mark(std::size_t from) const;
  std::string_view unquote(std::size_t open, std::size_t close);
  void skip_line(std::size_t from);

  Window window_;
  std::string_view text_;
  Dialect dialect_;
  std::vector<Marks> marks_;
  std::size_t at_ = 0;
  std::uint64_t line_;
};

}  // namespace hymet
