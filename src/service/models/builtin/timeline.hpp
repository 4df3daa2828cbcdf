#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/time.hpp"
#include "service/models/builtin/result.hpp"
#include "service/models/builtin/value.hpp"

namespace hymet::builtin {

/// Reads the series of a request that must line up, value for value. A plain list has only its
/// length to show for that; one from a query has its times and unit too, and these notes:
/// - `starts`: the instant at which its first day, dekad or month starts, if a zone cut them;
/// - `covers_h`: how long each value took to gather, if it is a depth;
/// - `sums_times`, `sums_stations`: what its aggregate added up.
class Timeline {
 public:
  /// As Value::numbers(). Refuses an empty series, and one whose length, times or `any_unit`
  /// differ from those read before.
  std::vector<double> read(const Value& series, std::optional<double> if_null = {});
  /// The same, but one number, or a null with `if_null`, stands for a series of size().
  std::vector<double> read_or_repeat(const Value& series, std::optional<double> if_null = {});

  std::size_t size() const { return size_; }
  /// The time of a value as the request spells it; empty if no series has times.
  std::string time_at(std::size_t index) const;
  /// The `starts` of the series; empty if none has it.
  std::string start() const { return started_ ? started_->note("starts").text() : ""; }
  /// Seconds from the first value to each; empty if no series has times.
  std::vector<double> seconds() const;
  /// The place of a value that is named by its index, from 0, or by its time.
  std::size_t index_of(const Value& position) const;

  /// Refuses times that are not `hours` apart, and depths of another period. `source` is the field
  /// that says so.
  void check_step(double hours, const Value& source) const;
  /// The same for periods of their own lengths. A date starts its period; a time of day ends it.
  void check_steps(std::span<const double> hours, const Value& source) const;

  /// Adds `time`, and the `unit` that `any_unit` stood for, where they are known.
  void write(Result& result) const;

 private:
  void align(const Value& series);
  void align_days(const Value& series);

  std::size_t size_ = 0;
  std::string first_place_;
  std::optional<Value> timed_;  ///< The first series with times, which are `times_`.
  std::vector<Micros> times_;
  Micros offset_ = 0;  ///< That of the first time.
  bool has_dates_ = false;
  std::optional<Value> with_unit_;
  std::optional<Value> started_;  ///< The first series with `starts`.
  struct Depth {
    std::string place;
    double hours;
  };
  std::vector<Depth> depths_;
};

/// The result field that Timeline::write() adds.
inline const FieldSpec time_field{"time", "", "the time of each value, if the request's are known",
                                  optional};

}  // namespace hymet::builtin
