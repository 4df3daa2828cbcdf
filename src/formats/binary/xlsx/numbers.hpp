#pragma once

// A workbook has only binary numbers. A cell's format says whether one is a date.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hymet::xlsx {

struct NumberFormat {
  enum class Kind : std::uint8_t { number, percent, date, date_time, time, elapsed };

  static NumberFormat built_in(std::uint64_t id);
  /// Reads a code such as `yyyy-mm-dd h:mm` or `0.0 "mm"`.
  static NumberFormat of_code(std::string_view code);

  bool is_time() const { return kind != Kind::number && kind != Kind::percent; }

  Kind kind = Kind::number;
  std::uint8_t digits = 0;      ///< Whole numbers get zeros in front up to this, as ids do.
  bool shows_fraction = false;  ///< Of a second.
};

/// Appends a stored number to the 15 digits that a spreadsheet keeps, whatever fewer it displays.
void append_number(std::string& out, std::string_view stored, NumberFormat format, char mark);

/// A count of days as ISO 8601 text. A date that has a time of day gets it, whatever its format.
/// Gives nothing for what a spreadsheet could not show either.
std::optional<std::string> time_text(std::string_view stored, NumberFormat format, bool from_1904);

}  // namespace hymet::xlsx
