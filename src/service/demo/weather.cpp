#include "service/demo/weather.hpp"

#include <algorithm>
#include <numbers>

#include "service/demo/noise.hpp"

namespace hymet::demo {
namespace {

constexpr double hours_between_fronts = 125;
constexpr double front_speed = 25;  // km/h
constexpr double raining = 0.62;    // the moisture at which rain starts

/// 1 at `peak`, and -1 half a period away.
double wave(double time, double peak, double period) {
  return std::cos(2 * std::numbers::pi * (time - peak) / period);
}

/// 1 at a front, falling to 0 within `hours` before and after it.
double near_front(double since_front, double hours) {
  return ease(1 - (std::min(since_front, 1 - since_front) * hours_between_fronts / hours));
}

}  // namespace

Sky::Sky(Hour hour)
    : hour_(static_cast<double>(hour)),
      summer_(wave(hour_ / 24, 200, 365.2422)),
      afternoon_((0.9 * wave(hour_ + zone_offset, 15.5, 24)) +
                 (0.2 * wave(hour_ + zone_offset, 13.5, 12))),
      tide_(0.9 * wave(hour_ + zone_offset, 10, 12)),
      front_cycle_((hour_ / hours_between_fronts) + (0.25 * swell(Seed::fronts, hour_ / 200, 0))) {}

/// How much of the time from one front to the next has passed, from 0 up to 1.
double Sky::since_front(const Place& place) const {
  const double bulge = 40 * std::sin((place.east / 110) + (hour_ / 40));
  const double upwind = (0.85 * place.north) - (0.5 * place.east) + bulge;
  const double cycle = front_cycle_ + (upwind / (front_speed * hours_between_fronts));
  return cycle - std::floor(cycle);
}

double Sky::moisture(const Place& place, double since_front) const {
  const double system =
      swell(Seed::systems, (place.east - (18 * hour_)) / 170, (place.north - (5 * hour_)) / 130);
  const double shower =
      swell(Seed::showers, (place.east - (24 * hour_)) / 38, (place.north - (9 * hour_)) / 30);
  return (0.6 * system) + (0.28 * shower) + (0.85 * near_front(since_front, 16)) +
         (place.height / 9000);
}

double Sky::rain(double moisture) const {
  const double excess = std::max(0.0, moisture - raining);
  return (1.5 * excess) + ((14 + (10 * summer_)) * excess * excess * excess);
}

Weather Sky::at(const Place& place) const {
  const double since = since_front(place);
  const double moist = moisture(place, since);
  const double cloud = ease((moist + 0.3) / (raining + 0.3));
  // Cold air arrives within hours of a front, and takes days to warm.
  const double cold = ease(since * 12) * (1 - ease((since - 0.15) / 0.8));
  const double exposure = swell(Seed::exposure, place.east / 6, place.north / 6);
  const double daily = afternoon_ * (1 - (0.75 * cloud));

  Weather weather{};
  weather.rain = rain(moist);
  weather.temperature = 21.5 + (10.5 * summer_) - (place.north * (0.005 - (0.004 * summer_))) -
                        (0.0058 * place.height) + (5 * daily) - ((7 - (2 * summer_)) * cold) +
                        (0.7 * exposure);
  const double sea_level = 1011 - (9 * summer_) + ((9 - (4 * summer_)) * cold) + tide_;
  weather.pressure = sea_level * std::exp(-place.height / (29.3 * (weather.temperature + 275)));
  weather.humidity = std::clamp(
      68 + (27 * cloud) - (19 * daily) - (8 * cold * (1 - cloud)) + (4 * exposure), 15.0, 100.0);

  const double strength =
      (1 + (0.3 * afternoon_)) * (1 + (0.4 * exposure)) * (1 + (place.height / 1500));
  const double from_east =
      strength * (0.3 - (1.3 * cold) +
                  (1.1 * swell(Seed::veering, (place.east / 25) + (hour_ / 5), place.north / 25)));
  const double from_north =
      strength * ((cold * (3.2 + (4 * near_front(since, 30)))) - 1.4 +
                  (0.9 * swell(Seed::gusts, place.east / 25, (place.north / 25) + (hour_ / 3))));
  weather.wind_speed = std::sqrt((from_east * from_east) + (from_north * from_north));
  weather.wind_direction = 180 + (std::atan2(-from_east, -from_north) * 180 / std::numbers::pi);
  return weather;
}

}  // namespace hymet::demo
