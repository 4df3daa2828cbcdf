#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/time_text.hpp"

namespace hymet {

/// Reads a time from the start of `text`, and removes it. The format takes strftime's
/// `%Y %y %m %b %B %d %e %j %H %I %p %M %S %f %z %s %F %T %%`, and `%Q` for milliseconds since
/// 1970.
std::optional<WrittenTime> scan_time(std::string_view& text, std::string_view format);

/// What `--time-format` calls a spreadsheet's count of days.
inline constexpr std::string_view serial_format = "excel";

/// Reads such a count, as in `45474` or `45474.33333`. One below 1 is a time of day in 1970.
std::optional<WrittenTime> read_serial_time(std::string_view text);

/// Whether a number can be taken for one unasked. Those of 1980 to 2036 are neither a year and its
/// day, as `24183` is, nor a recent modified Julian date.
bool is_plainly_serial(std::string_view text);

/// Throws Fault::usage for a format that scan_time() cannot use; `option` is where it was given.
void check_time_format(std::string_view option, std::string_view format);

/// A time in no stated format. `01/02/2024` has two readings; most spellings have the same for
/// both.
struct TimeReadings {
  std::optional<WrittenTime> day_first;
  std::optional<WrittenTime> month_first;
};

/// Reads what parse_time() does, and also `2024年7月1日8时`, `1.7.2024`, `07/01/2024 8:00 PM`,
/// `1 Jul 2024` and the like. A year needs its four digits.
TimeReadings read_any_time(std::string_view text);

}  // namespace hymet
