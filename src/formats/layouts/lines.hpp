#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "formats/records.hpp"

namespace hymet {

/// Reads a text of any size line by line, in any encoding that keeps ASCII as it is.
class Lines {
 public:
  struct Position {
    std::uint64_t offset = 0;
    std::uint64_t line = 1;
  };
  struct Line {
    std::string_view text;  ///< Without its line end. It lasts until the next line is read.
    Position start;
    bool is_ended = true;  ///< False for a last line that may have been cut off.
  };

  /// Starts below the lines that the options skip.
  Lines(ByteSource source, std::uint64_t start, const ReadOptions& options);

  const ByteSource& source() const { return source_; }
  const Limits& limits() const { return limits_; }
  char line_end() const { return line_end_; }

  /// Where the next line starts.
  Position position() const { return at_; }
  void seek(Position position) { at_ = position; }
  /// Whether all that the reader will be asked for lies behind.
  bool has_passed_wanted() const { return at_.offset / 2 > wanted_bytes_; }

  /// The next line that is not filler.
  std::optional<Line> next();

  [[noreturn]] void refuse(std::uint64_t line, std::string cause, std::string remedy) const;

 private:
  std::optional<Line> next_of_any_kind();

  ByteSource source_;
  Limits limits_;
  std::uint64_t wanted_bytes_;
  Position at_;
  Window window_;
  std::uint64_t window_offset_;
  char line_end_;
};

/// Whether a line is a `#` comment or empty, as written or as a spreadsheet saves it.
bool is_filler(std::string_view line);

/// Splits at runs of blanks, and at the separators and quotes that a spreadsheet puts for them.
/// Returns how many words there are; `out` gets as many as fit.
std::size_t split_words(std::string_view text, std::span<std::string_view> out);

}  // namespace hymet
