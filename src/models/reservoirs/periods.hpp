#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/time_text.hpp"
#include "models/reservoirs/curve.hpp"

namespace hymet::reservoirs {

/// The steps of a simulation or schedule. They are counted from 0 here, and from 1 in messages.
class Periods {
 public:
  /// `step` is a duration, `dekad` or `1mo`. The last two need a `start` on their first day;
  /// otherwise it may be empty. Throws Fault::bad_input.
  Periods(std::string_view start, std::string_view step, std::size_t count);

  std::size_t size() const { return edges_.size() - 1; }
  double seconds(std::size_t period) const {
    return static_cast<double>(edges_[period + 1] - edges_[period]) / micros_per_second;
  }
  bool is_dated() const { return is_dated_; }
  bool has_times_of_day() const { return start_.has_time_of_day; }
  /// When a period starts on the clock of `start`; size() gives the end of the last.
  Micros local_edge(std::size_t edge) const { return edges_[edge]; }
  /// The same, written as `start` was.
  std::string edge_text(std::size_t edge) const;
  /// As in "periods 3 to 5 (2024-01-21 to 2024-02-21)".
  std::string name(std::size_t first, std::size_t last) const;
  std::string name(std::size_t period) const { return name(period, period); }

 private:
  bool is_dated_;
  WrittenTime start_;
  std::vector<Micros> edges_;
};

/// A local time, written as a date or with the offset of `model`.
std::string written_like(const WrittenTime& model, Micros local);

/// The calendar year of a local time.
int year_of(Micros local);

/// Values on days of the year, joined by straight lines and repeated each year.
class Seasons {
 public:
  /// Holds from the start of `day`, which is as in `06-10`. False if some years lack that day.
  bool add(std::string_view day, double value);
  /// Needs one day or more.
  double at(Micros local) const;

 private:
  struct Point {
    int month;
    int day;
    double value;
    auto operator<=>(const Point&) const = default;
  };
  std::vector<Point> points_;
};

}  // namespace hymet::reservoirs
