#pragma once

// Muskingum routing: a reach stores K (x I + (1 - x) O), for inflow I and outflow O.

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace hymet::hydrology {

struct Reach {
  double k_hours = 0;
  double x = 0;  ///< At most 0.5.
  /// It is routed as this many equal pieces, which together delay and spread a wave as much.
  std::size_t pieces = 1;
};

/// One step of one piece. The weights sum to 1.
struct MuskingumWeights {
  MuskingumWeights(const Reach& reach, double step_hours);

  double outflow(double inflow, double inflow_before, double outflow_before) const {
    return of_inflow * inflow + of_inflow_before * inflow_before +
           of_outflow_before * outflow_before;
  }

  double of_inflow;
  double of_inflow_before;
  double of_outflow_before;
};

/// Turns inflow into outflow, which starts at `first_outflow`. Between pieces, the first flows are
/// spaced evenly from the first inflow to that.
void route(const Reach& reach, double step_hours, double first_outflow, std::span<double> flow);

/// A negative weight lets outflow dip or swing. Published fits have them, so it is no error.
std::vector<std::string> warnings(const Reach& reach, double step_hours);

}  // namespace hymet::hydrology
