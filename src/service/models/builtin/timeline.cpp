#include "service/models/builtin/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "core/time_text.hpp"
#include "service/models/json.hpp"

namespace hymet::builtin {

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
}

void Timeline::check_steps(std::span<const double> hours, const Value& source) const {
  for (std::size_t i = 1; i < std::min(times_.size(), hours.size()); ++i) {
    const double found = (times_[i] - times_[i - 1]) / (3600.0 * micros_per_second);
    const double wanted = hours[has_dates_ ? i - 1 : i];
    // Ten minutes may be written as 0.1667 hours.
    if (std::abs(found - wanted) <= 1e-3 * std::min(found, 1.0)) continue;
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
