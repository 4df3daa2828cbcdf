#pragma once

#include "models/reservoirs/cascade.hpp"
#include "models/reservoirs/linear_programme.hpp"

namespace hymet::reservoirs {

/// How one plant is run.
struct Operation {
  enum class Kind : std::uint8_t {
    release,  ///< The values are outflows.
    level,    ///< The values are levels.
    rule,     ///< The values are levels to aim for, as far as the plant's constraints allow.
  };
  Kind kind;
  Series values;
};

/// Without a powerhouse, the tailwater and head are empty, and all the outflow is spill.
struct PlantRun {
  Series inflow;
  Series outflow;
  Series level;
  Series storage;
  Series tailwater;
  Series head;
  Series turbine_flow;
  Series spill;
  Series output;
  double energy_mwh = 0;
};

struct Violation {
  Limit limit;  ///< Its place is a view of the cascade's.
  double value;
};

struct CascadeRun {
  std::vector<PlantRun> plants;
  Series output;
  Series downstream_flow;
  double peak_flow = 0;  ///< See first_under_way().
  double energy_mwh = 0;
  std::vector<Violation> violations;  ///< In order of period, then of plant.
};

/// Runs each plant by its operation. A broken constraint is listed. A value outside its curve, or a
/// level that needs a negative release, throws Fault::bad_input with the plant and period.
CascadeRun simulate(const Cascade& cascade, const std::vector<Operation>& operations,
                    const Checkpoint& checkpoint);

}  // namespace hymet::reservoirs
