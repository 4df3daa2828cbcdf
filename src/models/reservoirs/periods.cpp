#include "models/reservoirs/periods.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "core/error.hpp"
#include "core/text.hpp"

namespace hymet::reservoirs {
namespace {

namespace chrono = std::chrono;

chrono::year_month_day date_of(Micros local) {
  return chrono::sys_days(chrono::days(floor_divide(local, micros_per_day)));
}

Micros midnight(chrono::year_month_day date) {
  return chrono::sys_days(date).time_since_epoch().count() * micros_per_day;
}

/// The start of the dekad or month after the one that holds `local`, at the same time of day.
Micros next_in_calendar(Micros local, bool is_dekad) {
  const chrono::year_month_day date = date_of(local);
  const unsigned day = static_cast<unsigned>(date.day());
  const chrono::year_month month = date.year() / date.month();
  const auto next =
      is_dekad && day < 21 ? month / (day < 11 ? 11 : 21) : (month + chrono::months(1)) / 1;
  return midnight(next) + local - midnight(date);
}

}  // namespace

Periods::Periods(std::string_view start, std::string_view step, std::size_t count)
    : is_dated_(!start.empty()) {
  if (is_dated_) {
    const auto written = parse_time(start);
    if (!written) {
      throw Error(Fault::bad_input, fmt::format("start: {} is not a time", in_quotes(start)),
                  "Write it as in 2024-01-01 or 2024-07-01T08:00+08:00.");
    }
    start_ = *written;
  }
  const bool is_dekad = step == "dekad";
  const std::optional<Micros> length = parse_duration(step);
  if (is_dekad || step == "1mo") {
    if (!is_dated_ || next_in_calendar(start_.local - micros_per_day, is_dekad) != start_.local) {
      throw Error(Fault::bad_input,
                  fmt::format("a step of {} needs a start on the {} of a month", in_quotes(step),
                              is_dekad ? "1st, 11th or 21st" : "1st"));
    }
  } else if (!length || *length < micros_per_second) {
    throw Error(Fault::bad_input, fmt::format("step: {} is not a step", in_quotes(step)),
                "Give dekad, 1mo, or a duration such as 1d or 6h.");
  } else if (*length % micros_per_day != 0) {
    start_.has_time_of_day = true;
  }
  const Micros last = midnight(chrono::year(9999) / 1 / 1);
  edges_.push_back(start_.local);
  while (size() < count) {
    const Micros edge = edges_.back();
    if (length.value_or(0) >= last - edge)
      throw Error(Fault::bad_input, "the periods run past the year 9998", "Check the step.");
    edges_.push_back(length ? edge + *length : next_in_calendar(edge, is_dekad));
  }
}

std::string written_like(const WrittenTime& model, Micros local) {
  if (!model.has_time_of_day) return format_time(Time::date(local / micros_per_day));
  std::string text = format_time(Time::instant(local));
  text.pop_back();  // the Z
  return model.offset ? text + format_offset(*model.offset) : text;
}

std::string Periods::edge_text(std::size_t edge) const {
  return written_like(start_, edges_[edge]);
}

std::string Periods::name(std::size_t first, std::size_t last) const {
  std::string text = first == last ? fmt::format("period {}", first + 1)
                                   : fmt::format("periods {} to {}", first + 1, last + 1);
  if (is_dated_) text += fmt::format(" ({} to {})", edge_text(first), edge_text(last + 1));
  return text;
}

int year_of(Micros local) { return static_cast<int>(date_of(local).year()); }

bool Seasons::add(std::string_view day, double value) {
  const auto written = day.size() == 5 ? parse_time(fmt::format("2001-{}", day)) : std::nullopt;
  if (!written) return false;
  const chrono::year_month_day date = date_of(written->local);
  const Point point{static_cast<int>(static_cast<unsigned>(date.month())),
                    static_cast<int>(static_cast<unsigned>(date.day())), value};
  points_.insert(std::upper_bound(points_.begin(), points_.end(), point), point);
  return true;
}

double Seasons::at(Micros local) const {
  Micros before = 0;
  double value = 0;
  for (int year = year_of(local) - 1;; ++year) {
    for (const Point& point : points_) {
      const Micros time = midnight(chrono::year(year) / point.month / point.day);
      if (time > local) {
        return value + ((point.value - value) * static_cast<double>(local - before) /
                        static_cast<double>(time - before));
      }
      before = time;
      value = point.value;
    }
  }
}

}  // namespace hymet::reservoirs
