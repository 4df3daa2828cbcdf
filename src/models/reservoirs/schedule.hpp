#pragma once

#include "models/reservoirs/simulation.hpp"

namespace hymet::reservoirs {

enum class Objective : bool { energy, flood_peak };

/// Finds releases that break no constraint and leave no curve, and returns their simulation. For
/// the flood peak, it then seeks the most energy that keeps that peak.
///
/// The method is successive linear programming from the fullest and the emptiest pools that the
/// constraints allow. Head makes the problem non-convex, so the optimum is a local one. `usual` is
/// empty or another way to run the plants; if that breaks no constraint, the result is no worse.
///
/// Throws Fault::bad_input with the constraints that clash if it finds no schedule.
CascadeRun schedule(const Cascade& cascade, Objective objective,
                    const std::vector<Operation>& usual, const Checkpoint& checkpoint);

}  // namespace hymet::reservoirs
