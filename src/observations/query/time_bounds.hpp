#pragma once

#include <string_view>

#include "core/options.hpp"
#include "observations/query/calendar.hpp"

namespace hymet {

/// What `--from`, `--to`, `--at` and `--last` choose. An end that is not given is unbounded.
struct TimeBounds {
  Period rows;
  /// A total is stamped at its end, so it is counted over (start, end].
  Period totals;
};

/// A date means the calendar's day. `--last` ends at `--to`, or else at `now`.
TimeBounds parse_time_bounds(const Options& options, Calendar& calendar, Micros now);

/// What one written time covers: an instant and its date, or a date and the instants of that day.
TimeBounds parse_moment(std::string_view option, std::string_view text, Calendar& calendar);

/// The date that a zone's clocks show at an instant.
Time date_at(Micros utc, const Zone& zone);

}  // namespace hymet
