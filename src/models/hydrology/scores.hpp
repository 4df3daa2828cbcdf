#pragma once

#include <cstddef>
#include <span>

namespace hymet::hydrology {

/// A score is not finite where it is undefined, as NSE is for constant observations.
struct Scores {
  std::size_t pairs = 0;
  double nse = 0;
  double kge_2009 = 0;
  double kge_2012 = 0;
  double rmse = 0;
  double squared_error = 0;
  // The parts of KGE: the correlation, and the ratios of deviations, of means and of those two.
  double r = 0;
  double alpha = 0;
  double beta = 0;
  double gamma = 0;
  /// Where each series first reaches its peak.
  std::size_t sim_peak = 0;
  std::size_t obs_peak = 0;
};

/// Over the pairs in which neither is NaN. The series are of one size.
Scores score(std::span<const double> sim, std::span<const double> obs);

}  // namespace hymet::hydrology
