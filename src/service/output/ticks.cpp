#include "service/output/ticks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/time_text.hpp"

namespace hymet::output {
namespace {

constexpr std::int64_t most_time_ticks = 7;

/// The least of 1, 2, 5, 10, 20 and so on, or of their tenths, that is not below `value`.
double round_step(double value) {
  const double power = std::pow(10, std::floor(std::log10(value)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= value) return factor * power;
  }
  return 10 * power;
}

/// Part of `2024-07-01 08:00:00`.
Tick time_tick(Micros local, std::size_t start, std::size_t end) {
  std::string text = format_time(Time::instant(local));
  std::ranges::replace(text, 'T', ' ');
  return {static_cast<double>(local), text.substr(start, end - start)};
}

std::vector<Tick> month_ticks(Micros first, Micros last) {
  constexpr Micros month = 2'629'746 * micros_per_second;
  const double least = static_cast<double>(last - first) / month / most_time_ticks;
  int step = 12 * static_cast<int>(round_step(std::max(least / 12, 1.0)));
  for (const int months : {6, 3, 2, 1}) step = months >= least ? months : step;
  std::vector<Tick> ticks;
  const auto month_of = [](Micros local) { return 1970 * 12 + floor_divide(local, month); };
  for (std::int64_t at = (month_of(first) - 1) / step * step; at <= month_of(last) + 1;
       at += step) {
    const auto day = days_from_civil(static_cast<int>(at / 12), static_cast<int>(at % 12) + 1, 1);
    if (!day || *day * micros_per_day < first || *day * micros_per_day > last) continue;
    ticks.push_back(time_tick(*day * micros_per_day, 0, step < 12 ? 7 : 4));
  }
  return ticks;
}

}  // namespace

std::vector<Tick> value_ticks(double least, double most) {
  if (const double size = std::max(std::abs(least), std::abs(most)); most - least <= size * 1e-9) {
    const double margin = size == 0 ? 1 : size / 100;
    most += margin;
    least -= least == 0 ? 0 : margin;
  }
  const double step = round_step(most / 5 - least / 5);
  std::vector<Tick> ticks;
  const auto last = static_cast<std::int64_t>(std::ceil(most / step));
  for (auto count = static_cast<std::int64_t>(std::floor(least / step)); count <= last; ++count) {
    const double value = static_cast<double>(count) * step;
    ticks.push_back({value, fmt::format("{:.11g}", value)});
  }
  return ticks;
}

std::vector<Tick> time_ticks(Micros first, Micros last, Micros finest) {
  for (const std::string_view name : {"1s", "5s", "15s", "1m", "5m", "15m", "30m", "1h", "3h", "6h",
                                      "12h", "1d", "2d", "1w", "2w"}) {
    const Micros step = *parse_duration(name);
    if (step < finest || (last - first) / step > most_time_ticks) continue;
    std::vector<Tick> ticks;
    for (Micros at = -floor_divide(-first, step) * step; at <= last; at += step) {
      ticks.push_back(step >= micros_per_day      ? time_tick(at, 0, 10)
                      : step >= micros_per_minute ? time_tick(at, 5, 16)
                                                  : time_tick(at, 11, 19));
    }
    return ticks;
  }
  return month_ticks(first, last);
}

}  // namespace hymet::output
