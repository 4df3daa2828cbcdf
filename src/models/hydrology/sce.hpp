#pragma once

// Shuffled complex evolution (SCE-UA; Duan, Sorooshian and Gupta, 1992), the customary search for a
// catchment model's parameters. Between shuffles the complexes evolve on all cores, each with its
// own random numbers and its own share of the runs, so the result does not depend on the cores.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace hymet::hydrology {

struct Search {
  /// Enough for a first population in 24 dimensions.
  static constexpr std::uint64_t least_runs = 100;

  std::size_t dimensions = 0;
  /// Of a point in the unit cube; not finite where there is no answer. It is called on several
  /// threads at once, and stops the search by throwing.
  std::function<double(std::span<const double>)> cost;
  std::uint64_t seed = 0;
  std::uint64_t most_runs = 0;
  /// Called after each shuffle.
  std::function<void(std::uint64_t runs, double least_cost)> report;
};

struct Found {
  std::vector<double> point;
  double cost = 0;
  std::uint64_t runs = 0;
  /// Whether it stopped because the cost no longer fell, and not for lack of runs.
  bool has_converged = false;
};

Found minimise(const Search& search);

}  // namespace hymet::hydrology
