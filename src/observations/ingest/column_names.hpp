#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/time.hpp"

namespace hymet {

// These go by customary names in English and Chinese, and by CMA's and SL 323's. Letter case,
// spaces, punctuation and a remark in brackets do not matter.

std::optional<std::size_t> find_station_column(std::span<const std::string> names);

/// One column; a date and a time of day; or a year, a month, a day and so on. Empty if none.
std::vector<std::size_t> find_time_columns(std::span<const std::string> names,
                                           std::span<const std::string> first_row);

/// The format that time columns need where the second is a day of the year; else empty.
std::string time_format_of(std::span<const std::string> names,
                           std::span<const std::size_t> columns);

/// The column of correction marks.
std::optional<std::size_t> find_rank_column(std::span<const std::string> names,
                                            std::span<const std::string> first_row);

/// The offset from UTC that a name such as `time_utc` or `Time (GMT+8)` states.
std::optional<Micros> offset_in_name(std::string_view name);

/// 4 for a name such as `hhmm`, 6 for `hhmmss`, else 0.
std::size_t clock_digits_in_name(std::string_view name);

bool names_station_or_time(std::string_view name);

/// Whether the name is that of a month, a day, an hour or the like.
bool names_part_of_time(std::string_view name);

/// Whether a cell labels a row of totals, in a word that no station is called.
bool names_total(std::string_view text);
/// The same, or a word such as `Mean` or `MAX`, which one might be.
bool names_summary(std::string_view text);
/// Whether such a word is among those of a longer label, as in `Monthly total` or `月平均`.
bool mentions_total(std::string_view text);
bool mentions_summary(std::string_view text);

}  // namespace hymet
