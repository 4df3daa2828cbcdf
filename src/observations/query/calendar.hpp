#pragma once

#include <cstdint>
#include <optional>

#include "core/options.hpp"
#include "core/zone.hpp"
#include "observations/query/period.hpp"

namespace hymet {

/// One window of `--every`. Days are counted from 1970-01-01, and a short window holds none.
struct TimeWindow {
  Micros start = 0;
  Micros end = 0;
  std::int64_t first_day = 0;
  std::int64_t end_day = 0;

  /// Its times. A boundary belongs to the window that it closes, or else to the one that it opens.
  Period period(bool closing) const {
    const Micros shift = closing ? 1 : 0;
    return {{Time::instant(start + shift), Time::instant(end - 1 + shift)},
            {Time::date(first_day), Time::date(end_day - 1)}};
  }
};

/// Cuts time into days and windows, by `--every`, `--day-ends` and `--label`. Boundaries follow the
/// zone's clocks, so a day may last 23 or 25 hours. Each thread needs its own copy.
class Calendar {
 public:
  Calendar(Zone zone, const Options& options);

  const Zone& zone() const { return zone_; }
  bool has_windows() const { return unit_ != Unit::none; }
  bool has_short_windows() const { return unit_ == Unit::micros; }
  bool labels_start() const { return label_ == Label::start; }
  /// Whether a reading on a boundary belongs to the window that it closes, as a total always does.
  /// It does wherever windows are known by their end.
  bool readings_close() const { return has_day_end_ || has_short_windows(); }

  /// The day that bears this date.
  TimeWindow day(std::int64_t number) { return days(number, number + 1); }
  /// The window that holds `time`; see TimeWindow::period().
  TimeWindow window_of(Time time, bool closing);
  TimeWindow after(const TimeWindow& window) { return window_of(Time::instant(window.end), false); }
  Time label(const TimeWindow& window) const;

 private:
  enum class Unit : std::uint8_t { none, micros, days, dekads, months };
  enum class Label : std::uint8_t { usual, start, end };

  void parse_every(std::string_view text);
  void parse_day_end(std::string_view text);

  const Zone::Stretch& stretch_at(Micros utc);
  Micros day_start(std::int64_t number);
  std::int64_t day_of(Micros utc);
  TimeWindow days(std::int64_t first, std::int64_t end) {
    return {day_start(first), day_start(end), first, end};
  }
  TimeWindow long_window(std::int64_t number);
  TimeWindow short_window(Micros utc);
  Micros on_grid(Micros local) const;
  bool change_is_boundary(Micros utc);

  Zone zone_;
  Unit unit_ = Unit::none;
  std::int64_t count_ = 1;
  Label label_ = Label::usual;
  bool has_day_end_ = false;
  Micros shift_ = 0;  ///< From a date's midnight to the start of its day.
  Zone::Stretch stretch_{0, 0, 0};
};

/// Reads the value of `--option` as a duration above zero; else throws Fault::usage.
Micros parse_length(std::string_view option, std::string_view text);

}  // namespace hymet
