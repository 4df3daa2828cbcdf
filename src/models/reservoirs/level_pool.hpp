#pragma once

#include "models/reservoirs/curve.hpp"

namespace hymet::reservoirs {

struct PoolRouting {
  Series outflow;
  Series storage;
};

/// Routes a flood through an ungated pool by storage indication. `outflow` is a curve of storage,
/// whose unit is the flows' times a second. Steps may vary. Throws Fault::bad_input, naming the
/// time, if the times do not rise or the storage leaves the curve.
PoolRouting route_level_pool(const Curve& outflow, double initial_storage, const Series& time_s,
                             const Series& inflow);

}  // namespace hymet::reservoirs
