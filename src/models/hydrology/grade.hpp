#pragma once

// Grades flood forecasts in the manner of GB/T 22482. Every threshold is the caller's.

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

namespace hymet::hydrology {

struct GradeThresholds {
  /// For grades A, B and C: the deterministic coefficient, and the share of forecasts that pass.
  double dc_a = 0, dc_b = 0, dc_c = 0;
  double rate_a = 0, rate_b = 0, rate_c = 0;
  // The permissible errors. A name without a unit is a share of what was observed.
  double peak_flow = 0;
  double peak_time = 0, peak_time_least_hours = 0;
  double depth = 0, depth_least_mm = 0, depth_most_mm = 0;
  double change = 0, hydrograph_least = 0;
};

/// One flood. The series are in m3/s and have no gap.
struct FloodForecast {
  std::span<const double> sim;
  std::span<const double> obs;
  double step_hours = 0;
  std::size_t basis = 0;  ///< The step of the forecast's latest data; not after the observed peak.
  std::size_t lead = 0;   ///< In steps; 0 if the hydrograph is not to be judged.
  bool is_channel = false;  ///< If so, the observed peak is at least `lead` steps in.
  std::optional<double> area_km2;
};

struct Verdict {
  double forecast = 0;
  double observed = 0;
  double permissible = 0;

  bool passes() const;
};

struct Tally {
  std::size_t forecasts = 0;
  std::size_t passed = 0;

  void add(const Verdict& verdict);
  double rate() const { return static_cast<double>(passed) / forecasts; }
};

struct FloodVerdicts {
  Verdict peak_flow;
  Verdict peak_time;  ///< In hours after the basis.
  std::optional<Verdict> runoff_depth;
};

/// Also adds each value of the hydrograph that has a lead time before it to `hydrograph`.
FloodVerdicts judge(const FloodForecast& flood, const GradeThresholds& limits, Tally& hydrograph);

/// "A", "B", "C" or "none", which also sort from best to worst.
std::string_view grade_of_dc(double dc, const GradeThresholds& limits);
std::string_view grade_of_rate(double rate, const GradeThresholds& limits);

}  // namespace hymet::hydrology
