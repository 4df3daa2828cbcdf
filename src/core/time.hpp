#pragma once

#include <compare>
#include <cstdint>
#include <limits>

namespace hymet {

/// Microseconds: a duration, or a count from 1970-01-01T00:00, in UTC unless called local.
using Micros = std::int64_t;

inline constexpr Micros micros_per_second = 1'000'000;
inline constexpr Micros micros_per_minute = 60 * micros_per_second;
inline constexpr Micros micros_per_hour = 60 * micros_per_minute;
inline constexpr Micros micros_per_day = 24 * micros_per_hour;

/// Division that rounds down, as times before 1970 need. `divisor` must be positive.
constexpr std::int64_t floor_divide(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

/// When a row was observed: an instant, or a plain date that belongs to no zone. A date sorts just
/// before the instant of its midnight in UTC, so a range in another zone has different bounds for
/// dates and for instants.
class Time {
 public:
  constexpr Time() = default;

  static constexpr Time instant(Micros utc) { return from_key(utc * 2 + 1); }
  static constexpr Time date(std::int64_t days) { return from_key(days * micros_per_day * 2); }
  /// Bounds beyond every real time.
  static constexpr Time earliest() { return from_key(-limit); }
  static constexpr Time latest() { return from_key(limit); }
  static constexpr Time from_key(std::int64_t key) {
    Time time;
    time.key_ = key;
    return time;
  }

  constexpr bool is_date() const { return (key_ & 1) == 0; }
  /// The instant; for a date, its local midnight.
  constexpr Micros micros() const { return key_ >> 1; }
  /// The stored form, which orders as times do.
  constexpr std::int64_t key() const { return key_; }
  /// Neighbours in that order, for turning an open bound into a closed one.
  constexpr Time next() const { return from_key(key_ + 1); }
  constexpr Time previous() const { return from_key(key_ - 1); }

  constexpr auto operator<=>(const Time&) const = default;

 private:
  static constexpr std::int64_t limit = std::numeric_limits<std::int64_t>::max() / 4;
  std::int64_t key_ = 0;
};

/// Both ends are included.
struct TimeRange {
  Time first = Time::earliest();
  Time last = Time::latest();

  constexpr bool empty() const { return last < first; }
  constexpr bool contains(Time time) const { return first <= time && time <= last; }
  constexpr bool overlaps(TimeRange other) const {
    return first <= other.last && other.first <= last;
  }
  /// The range that include() grows from.
  static constexpr TimeRange none() { return {Time::latest(), Time::earliest()}; }
  constexpr void include(TimeRange other) {
    if (other.first < first) first = other.first;
    if (other.last > last) last = other.last;
  }

  constexpr bool operator==(const TimeRange&) const = default;
};

/// The source of the present time, replaceable in tests.
class Clock {
 public:
  virtual ~Clock() = default;
  virtual Micros now() const = 0;
  static const Clock& system();
};

}  // namespace hymet
