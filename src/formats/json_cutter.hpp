#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/limits.hpp"
#include "formats/byte_source.hpp"

namespace hymet {

/// One object or array, unchecked but for its brackets.
struct JsonRecord {
  std::string_view text;
  std::uint64_t line = 0;
};

/// The bytes of one array.
struct JsonRange {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t line = 1;
};

/// Follows brackets and strings through a text that may come in parts.
struct JsonDepth {
  std::size_t depth = 0;
  bool is_in_string = false;
  bool is_escaped = false;
  std::uint64_t lines = 0;

  bool is_closed() const { return depth == 0 && !is_in_string; }
  /// Returns the place after the bracket or quote that closes all, or else the text's size.
  std::size_t scan(std::string_view text, std::size_t at);
};

struct JsonCut {
  Window window;
  std::vector<JsonRecord> records;  ///< Within the window.
  bool continues_line = false;      ///< Its first record starts on the same line as an earlier one.
};

struct JsonTableMembers {
  Window window;
  JsonRecord columns;
  JsonRecord units;
};

/// Finds the records in JSON of any size. A JSON parser needs a whole document in memory, so this
/// follows brackets and strings alone, and leaves each record to the parser.
class JsonCutter {
 public:
  JsonCutter(ByteSource source, std::uint64_t start, const Limits& limits);

  /// If the input is `{"columns": [...], "rows": [...]}`, moves to its first row and gives what
  /// stands before it. Call it first.
  std::optional<JsonTableMembers> enter_table();
  /// Reads only this array from now on.
  void enter(JsonRange range);
  /// The whole records in about `bytes` more of the input; nothing at its end.
  std::optional<JsonCut> next(std::size_t bytes);

 private:
  enum class Place : std::uint8_t { top, in_array, in_rows, after_rows, after_table };

  /// Moves past a byte that stands between records.
  void pass(char c);
  [[noreturn]] void refuse(std::string_view cause) const;

  ByteSource source_;
  std::uint64_t record_bytes_;
  std::uint64_t offset_;
  std::uint64_t end_;
  std::uint64_t line_ = 1;
  std::uint64_t last_record_line_ = 0;
  Place place_ = Place::top;
};

}  // namespace hymet
