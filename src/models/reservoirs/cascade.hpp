#pragma once

// What the simulator and the scheduler share. Levels are in m, flows in m3/s and outputs in MW.
// Each series has a value for every period: a level at its end, a flow or output as its mean.

#include <optional>
#include <string>
#include <vector>

#include "models/reservoirs/curve.hpp"
#include "models/reservoirs/periods.hpp"

namespace hymet::reservoirs {

/// The unit of storage, in m3.
inline constexpr double storage_unit = 1e8;

struct Powerhouse {
  Curve tailwater;                    ///< By outflow.
  std::optional<Curve> output_limit;  ///< By head.
  double installed = 0;
  double coefficient = 0;  ///< MW for each m3/s and m of head.
  double max_turbine_flow = unbounded;
  double head_loss = 0;
  /// The share by which a higher pool below lifts the tailwater towards itself.
  double backwater = 1;

  /// `pool_below` is -unbounded if there is none.
  double tailwater_at(double outflow, double pool_below) const;
  /// As much of the outflow as the turbines can use at this head.
  double turbine_flow(double outflow, double head) const;
};

struct Plant {
  std::string name;
  Curve storage;                            ///< By level.
  Curve level;                              ///< Its inverse.
  std::optional<Curve> discharge_capacity;  ///< By the period's mean level.
  std::optional<Powerhouse> powerhouse;

  /// A later plant, or none for the cascade's outlet.
  std::optional<std::size_t> releases_into;
  double travel_seconds = 0;
  double initial_outflow = 0;  ///< What is already on its way at the start.

  Series local_inflow;
  double initial_level = 0;  ///< On the storage curve.
  std::optional<double> final_level;
  Series min_level;
  Series max_level;
  Series min_outflow;
  Series max_outflow;
  Series firm_output;
};

struct Cascade {
  Periods periods;
  std::vector<Plant> plants;  ///< Each before the one that it releases into.
  Series firm_output;         ///< Of all plants together.
  Series downstream_inflow;   ///< Joins the river between the outlet and the point to protect.
  Series max_downstream_flow;
};

/// The mean flow that reaches the end of a plant's reach in a period.
struct Arrival {
  struct Share {
    std::size_t period;
    double share;
  };
  double from_before_start = 0;
  std::vector<Share> shares;  ///< Of the plant's outflows in this and earlier periods.
};

/// Delays a plant's outflow by its travel time, which keeps its volume.
std::vector<Arrival> arrivals_from(const Plant& plant, const Periods& periods);

/// The first period whose outflow has not all reached the point downstream by the end; the number
/// of periods for a plant that releases into another. Such outflows count towards the flood peak,
/// with the last downstream inflow: else a schedule could hide a flood just past its end.
std::size_t first_under_way(const Plant& plant, const Periods& periods);

}  // namespace hymet::reservoirs
