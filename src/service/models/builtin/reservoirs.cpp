#include "service/models/builtin/reservoirs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"
#include "service/models/builtin/hydrology.hpp"

namespace hymet::builtin {
namespace {

using reservoirs::Periods;
using reservoirs::Series;

bool is_series(const Value& value) { return value.is_list() || value.has("values"); }

/// Where the period starts that a series' first time stands for.
std::string start_before(const std::string& first_time, std::string_view step) {
  const auto time = parse_time(first_time);
  if (!time || !time->has_time_of_day) return first_time;
  const auto length = parse_duration(step);
  return length ? reservoirs::written_like(*time, time->local - *length) : "";
}

Periods periods_of(const Value& request, const std::vector<Value>& series, Timeline& timeline) {
  for (const Value& each : series) {
    if (is_series(each)) timeline.read(each);
  }
  if (timeline.size() == 0) {
    series.front().refuse("no series says how many periods there are",
                          "Give it as a list, with a value for each period.");
  }
  const std::string step = request["step"].text();
  return {request.has("start") ? request["start"].text() : start_before(timeline.time_at(0), step),
          step, timeline.size()};
}

reservoirs::Seasons read_seasons(const Value& value) {
  reservoirs::Seasons seasons;
  const std::vector<std::string> days = value.names();
  if (days.empty()) value.refuse("it has no values");
  for (const std::string& day : days) {
    if (seasons.add(day, value[day].number())) continue;
    value.refuse(fmt::format("{} is not a day of every year", in_quotes(day)),
                 R"(Give a number, a series, or seasons such as {"06-10": 145, "10-31": 175}.)");
  }
  return seasons;
}

}  // namespace

Calendar::Calendar(const Value& request, const std::vector<Value>& series)
    : step_(request["step"]), periods_(periods_of(request, series, timeline_)) {}

Series Calendar::levels(const Value& value, std::optional<double> if_null) {
  return read(value, if_null, true);
}

Series Calendar::means(const Value& value, std::optional<double> if_null) {
  return read(value, if_null, false);
}

Series Calendar::read(const Value& value, std::optional<double> if_null, bool is_level) {
  if (!value.is_object() || is_series(value)) {
    Series values = timeline_.read_or_repeat(value, if_null);
    if (value.has("time") && !std::exchange(has_series_times_, true)) check_times();
    return values;
  }
  const reservoirs::Seasons seasons = read_seasons(value);
  if (!periods_.is_dated()) value.refuse("seasons need dates", "Add start.");
  Series values;
  for (std::size_t t = 0; t < periods_.size(); ++t) {
    const Micros end = periods_.local_edge(t + 1);
    values.push_back(seasons.at(is_level ? end : (periods_.local_edge(t) + end) / 2));
  }
  return values;
}

std::string Calendar::label(std::size_t period) const {
  return periods_.edge_text(periods_.has_times_of_day() ? period + 1 : period);
}

void Calendar::check_times() const {
  Series hours;
  for (std::size_t t = 0; t < periods_.size(); ++t) hours.push_back(periods_.seconds(t) / 3600);
  timeline_.check_steps(hours, step_);
  if (!periods_.is_dated()) return;
  const WrittenTime found = *parse_time(timeline_.time_at(0));
  const WrittenTime wanted = *parse_time(label(0));
  const Micros shift = found.offset && wanted.offset ? *found.offset - *wanted.offset : 0;
  if (found.local - shift == wanted.local) return;
  throw Error(Fault::bad_input,
              fmt::format("start: it calls for series that begin at {}, but they begin at {}",
                          label(0), timeline_.time_at(0)),
              "Leave start out. A date starts its period, and a time of day ends it.");
}

void Calendar::write(Result& result) const {
  if (has_series_times_) return timeline_.write(result);
  if (!periods_.is_dated()) return;
  std::vector<std::string> labels;
  for (std::size_t t = 0; t < periods_.size(); ++t) labels.push_back(label(t));
  result.texts("time", labels);
}

reservoirs::Curve read_curve(const Value& table, std::string title, std::string_view x,
                             std::string_view y, reservoirs::Curve::Rise rise, bool extrapolates) {
  reservoirs::Curve curve(std::move(title), {std::string(x), table[x].numbers()},
                          {std::string(y), table[y].numbers()}, rise);
  if (extrapolates) curve.allow_extrapolation();
  return curve;
}

reservoirs::Checkpoint checkpoint_of(const RunControl& control) {
  return [&control] { check_running(control); };
}

void add_reservoir_models(std::vector<Declaration>& models) {
  for (const auto model : {level_pool_model, cascade_simulation_model, cascade_schedule_model,
                           reservoir_network_model, operation_measures_model}) {
    models.push_back(model());
  }
}

}  // namespace hymet::builtin
