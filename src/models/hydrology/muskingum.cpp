#include "models/hydrology/muskingum.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

namespace hymet::hydrology {
namespace {

Reach piece_of(const Reach& reach) {
  if (reach.pieces == 1) return reach;
  return {reach.k_hours / reach.pieces, 0.5 - reach.pieces * (0.5 - reach.x)};
}

}  // namespace

MuskingumWeights::MuskingumWeights(const Reach& reach, double step_hours) {
  const Reach piece = piece_of(reach);
  const double wedge = piece.k_hours * piece.x;
  const double prism = piece.k_hours - wedge;
  const double half = step_hours / 2;
  of_inflow = (half - wedge) / (prism + half);
  of_inflow_before = (half + wedge) / (prism + half);
  of_outflow_before = (prism - half) / (prism + half);
}

void route(const Reach& reach, double step_hours, double first_outflow, std::span<double> flow) {
  if (flow.empty()) return;
  const MuskingumWeights weights(reach, step_hours);
  const double first_inflow = flow[0];
  for (std::size_t piece = 1; piece <= reach.pieces; ++piece) {
    const double along = static_cast<double>(piece) / reach.pieces;
    double before = std::exchange(flow[0], std::lerp(first_inflow, first_outflow, along));
    for (std::size_t i = 1; i < flow.size(); ++i) {
      before = std::exchange(flow[i], weights.outflow(flow[i], before, flow[i - 1]));
    }
  }
}

std::vector<std::string> warnings(const Reach& reach, double step_hours) {
  const Reach piece = piece_of(reach);
  const double shortest = 2 * piece.k_hours * std::abs(piece.x);
  const double longest = 2 * piece.k_hours * (1 - piece.x);
  if (step_hours >= shortest && step_hours <= longest) return {};
  return {fmt::format(
      "a routing weight is negative, since the step of {:g} h is outside {:.4g} to {:.4g} h",
      step_hours, shortest, longest)};
}

}  // namespace hymet::hydrology
