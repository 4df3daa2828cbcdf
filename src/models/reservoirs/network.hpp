#pragma once

#include <optional>

#include "models/reservoirs/linear_programme.hpp"

namespace hymet::reservoirs {

/// Storages and flows share one unit of volume. Each series has a value for every period, and
/// storages are those at its end.
struct NetworkReservoir {
  std::string id;
  std::optional<std::size_t> releases_into;
  Series local_inflow;
  Series benefit;  ///< Of each unit released.
  double storage_initial = 0;
  std::optional<double> storage_final;
  Series storage_min;
  Series storage_max;
  Series release_min;
  Series release_max;
};

struct NetworkPlan {
  double objective = 0;
  std::vector<Series> release;
  std::vector<Series> storage;
};

/// The releases with the greatest benefit, with no spill or travel time. Throws Fault::bad_input
/// if the reservoirs form a loop, their bounds clash, or the benefit has no limit.
NetworkPlan solve_network(const std::vector<NetworkReservoir>& reservoirs, std::size_t periods,
                          const Checkpoint& checkpoint);

}  // namespace hymet::reservoirs
