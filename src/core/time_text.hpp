#pragma once

#include <array>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "core/time.hpp"
#include "core/zone.hpp"

namespace hymet {

/// A time as someone wrote it, before a zone is applied.
struct WrittenTime {
  Micros local = 0;
  bool has_time_of_day = false;
  std::optional<Micros> offset;
};

/// Days from 1970-01-01 to a date of the years 0 to 9999; nothing if there is no such date.
std::optional<std::int64_t> days_from_civil(int year, int month, int day);

/// Reads RFC 3339 and its usual relatives, year first: `2024-07-01`, `2024/7/1 8:00`,
/// `2024-07-01T08`, `2024-07-01 24:00`, `202407010800`, with an optional fraction and offset.
/// A fraction finer than a microsecond is not read unless its further digits are zeros.
std::optional<WrittenTime> parse_time(std::string_view text);

/// What the value of `--option` covers in `zone`, as instants: one instant, or for a date alone
/// every instant of that day. Throws Fault::usage if unreadable or skipped by a clock change.
TimeRange parse_instants(std::string_view option, std::string_view text, const Zone& zone);

/// Reads `90s`, `5min` or `5m`, `3h`, `1d`, `2w` and sums such as `1h30m`.
std::optional<Micros> parse_duration(std::string_view text);
/// Writes a duration in the largest unit that divides it, as parse_duration() reads it.
std::string format_duration(Micros duration);

/// Writes times in RFC 3339 with a zone's offset, and dates as dates. It remembers the last day
/// and offset, so each thread needs its own.
class TimeWriter {
 public:
  static constexpr std::size_t max_length = 40;

  explicit TimeWriter(Zone zone) : zone_(std::move(zone)) {}

  /// Writes at `out`, which must have max_length bytes of room, and returns the end.
  char* write(Time time, char* out);
  std::string text(Time time);

 private:
  void enter_stretch(Micros utc);
  void enter_day(std::int64_t day);

  Zone zone_;
  Zone::Stretch stretch_{0, 0, 0};
  std::array<char, 8> offset_text_{};
  std::size_t offset_length_ = 0;
  Micros day_start_ = std::numeric_limits<Micros>::min() / 2;
  std::array<char, 12> day_text_{};
  std::size_t day_length_ = 0;
};

inline std::string format_time(Time time, const Zone& zone = {}) {
  return TimeWriter(zone).text(time);
}

}  // namespace hymet
