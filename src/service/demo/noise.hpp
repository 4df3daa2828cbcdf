#pragma once

// Randomness as a function of its arguments, so that the demo's threads need share nothing and any
// place and hour can be asked for in any order.

#include <cmath>
#include <cstdint>

namespace hymet::demo {

/// The independent kinds of randomness.
enum class Seed : std::uint8_t {
  placing,
  naming,
  terrain,
  exposure,
  fronts,
  systems,
  showers,
  gusts,
  veering,
  sensors,
  outages,
  faults,
  monsoon,
};

/// Evenly spread from 0 up to 1.
inline double chance(Seed seed, std::int64_t a, std::int64_t b = 0, std::int64_t c = 0) {
  auto bits = static_cast<std::uint64_t>(seed) + 1;
  for (const std::int64_t part : {a, b, c}) {
    bits = (bits + static_cast<std::uint64_t>(part)) * 0x9E3779B97F4A7C15U;
    bits ^= bits >> 29;
  }
  return static_cast<double>((bits * 0xD6E8FEB86659FD93U) >> 11) * 0x1p-53;
}

/// Rises gently from 0 at 0 to 1 at 1, and is level outside.
inline double ease(double x) {
  if (x <= 0 || x >= 1) return x <= 0 ? 0 : 1;
  return x * x * (3 - (2 * x));
}

/// A smooth surface between -1 and 1, whose hills are about one unit wide.
inline double swell(Seed seed, double x, double y) {
  const auto column = static_cast<std::int64_t>(std::floor(x));
  const auto row = static_cast<std::int64_t>(std::floor(y));
  const double across = ease(x - static_cast<double>(column));
  const auto along = [&](std::int64_t at) {
    return (chance(seed, column, at) * (1 - across)) + (chance(seed, column + 1, at) * across);
  };
  const double up = ease(y - static_cast<double>(row));
  return (2 * ((along(row) * (1 - up)) + (along(row + 1) * up))) - 1;
}

}  // namespace hymet::demo
