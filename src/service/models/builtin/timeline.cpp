#include "service/models/builtin/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"
#include "service/models/json.hpp"

namespace hymet::builtin {
namespace {

/// Ten minutes may be written as 0.1667 hours.
bool is_same_length(double hours, double other) {
  return std::abs(hours - other) <= 1e-3 * std::min(hours, 1.0);
}

/// Depths add up over time but not over stations, and flows the other way round.
void check_sums(const Value& series) {
  const std::string_view unit = series.field().unit;
  const bool is_depth = unit == depth_unit;
  if (is_depth && series.has("sums_stations")) {
    series.refuse("it adds up the depths of several stations",
                  "Take their mean, or give each as one of the gauges.");
  }
  if (!is_depth && !unit.empty() && unit != any_unit && series.has("sums_times")) {
    series.refuse(fmt::format("it is a sum over time, which is not in {}", unit),
                  "Take the mean in place of the sum, or for a level the last.");
  }
}

}  // namespace

std::vector<double> Timeline::read(const Value& series, std::optional<double> if_null) {
  std::vector<double> values = series.numbers(if_null);
  if (values.empty()) series.refuse("it has no values");
  if (series.has("time")) {
    if (!series.note("time").is_list() ||
        json_items(series.note("time").json()).size() != values.size()) {
      series.refuse("it needs as many times as values");
    }
    align(series);
  }
  if (series.has("starts")) align_days(series);
  check_sums(series);
  if (series.field().unit == depth_unit) {
    if (series.has("covers_h"))
      depths_.push_back({series.place(), series.note("covers_h").positive()});
    if (const auto hours = series.rate_hours()) depths_.push_back({series.place(), *hours});
  }
  if (size_ == 0) {
    size_ = values.size();
    first_place_ = series.place();
  }
  if (values.size() != size_) {
    series.refuse(fmt::format("it has {}, and {} has {}", counted(values.size(), "value"),
                              first_place_, size_),
                  "Give both for the same times.");
  }
  if (series.field().unit == any_unit && series.has("unit")) {
    if (!with_unit_) with_unit_ = series;
    const std::string unit = series.note("unit").text();
    const std::string first = with_unit_->note("unit").text();
    if (!is_same_unit(unit, first)) {
      series.refuse(fmt::format("its unit is {}, and that of {} is {}", in_quotes(unit),
                                with_unit_->place(), in_quotes(first)),
                    "Check which elements they name. Units are not converted.");
    }
  }
  return values;
}

std::vector<double> Timeline::read_or_repeat(const Value& series, std::optional<double> if_null) {
  return series.is_list() || series.is_object() ? read(series, if_null)
                                                : series.numbers_for(size_, if_null);
}

void Timeline::align(const Value& series) {
  const Value list = series.note("time");
  if (timed_ && list.json() == timed_->note("time").json()) return;
  std::size_t index = 0;
  for (const std::string_view text : json_items(list.json())) {
    const auto time = text.starts_with('"') ? parse_time(json_text(text)) : std::nullopt;
    if (!time) {
      list.refuse_item(index, fmt::format("{} is not a time", in_quotes(text)),
                       R"(Write it as "2024-07-01" or "2024-07-01T08:00+08:00".)");
    }
    const Micros moment = time->local - time->offset.value_or(0);
    if (!timed_) {
      if (index > 0 && moment <= times_.back()) {
        series.refuse_item(index, "its time is not after the one before");
      }
      if (index == 0) offset_ = time->offset.value_or(0);
      times_.push_back(moment);
      has_dates_ = !time->has_time_of_day;
    } else if (index < times_.size() &&
               (moment != times_[index] || has_dates_ == time->has_time_of_day)) {
      series.refuse_item(index,
                         fmt::format("{}[{}] is at {}", timed_->place(), index, time_at(index)),
                         "Give both for the same times.");
    }
    ++index;
  }
  if (!timed_) timed_ = series;
}

void Timeline::align_days(const Value& series) {
  const auto moment = [](const Value& one) {
    const auto time = parse_time(one.note("starts").text());
    if (!time) one.note("starts").refuse("it is not a time");
    return time->local - time->offset.value_or(0);
  };
  if (!started_) started_ = series;
  if (moment(series) == moment(*started_)) return;
  series.refuse(fmt::format("its first day starts at {}, and that of {} at {}",
                            series.note("starts").text(), started_->place(), start()),
                R"(Give both queries the same "day_ends" and "tz".)");
}

std::vector<double> Timeline::seconds() const {
  std::vector<double> seconds;
  for (const Micros time : times_)
    seconds.push_back(static_cast<double>(time - times_[0]) / micros_per_second);
  return seconds;
}

std::string Timeline::time_at(std::size_t index) const {
  return index < times_.size() ? json_text(json_items(timed_->note("time").json())[index]) : "";
}

std::size_t Timeline::index_of(const Value& position) const {
  if (!position.is_text()) return position.count(0, size_ - 1);
  if (!timed_) position.refuse("the series have no times", "Give an index, from 0.");
  const std::optional<WrittenTime> time = parse_time(position.text());
  if (!time) position.refuse(fmt::format("{} is not a time", in_quotes(position.text())));
  const Micros moment = time->local - (has_dates_ ? 0 : time->offset.value_or(offset_));
  if (moment < times_.front() || moment > times_.back()) {
    position.refuse(fmt::format("the series run from {} to {}", time_at(0), time_at(size_ - 1)));
  }
  return std::ranges::lower_bound(times_, moment) - times_.begin();
}

void Timeline::check_step(double hours, const Value& source) const {
  check_steps(std::vector(times_.size(), hours), source);
  for (const Depth& depth : depths_) {
    if (is_same_length(depth.hours, hours)) continue;
    throw Error(Fault::bad_input,
                fmt::format("{}: each value is the depth of {:g} h, but {} calls for {:g} h",
                            depth.place, depth.hours, source.place(), hours),
                R"(Give each step's own total in mm, as a sum with "every" does.)");
  }
}

void Timeline::check_steps(std::span<const double> hours, const Value& source) const {
  for (std::size_t i = 1; i < std::min(times_.size(), hours.size()); ++i) {
    const double found = (times_[i] - times_[i - 1]) / (3600.0 * micros_per_second);
    const double wanted = hours[has_dates_ ? i - 1 : i];
    if (is_same_length(found, wanted)) continue;
    timed_->refuse_item(
        i,
        fmt::format("it comes {:g} h after the value before, but {} calls for {:g} h", found,
                    source.place(), wanted),
        R"(Correct that field, or change the query's step with "agg" and "every".)");
  }
}

void Timeline::write(Result& result) const {
  if (timed_) result.raw("time", timed_->note("time").json());
  if (with_unit_) result.raw("unit", with_unit_->note("unit").json());
}

}  // namespace hymet::builtin
