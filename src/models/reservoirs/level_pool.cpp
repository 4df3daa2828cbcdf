#include "models/reservoirs/level_pool.hpp"

#include <fmt/core.h>

#include "core/error.hpp"

namespace hymet::reservoirs {
namespace {

/// The storage S at which S + O(S) * half_step is `indication`. That sum rises along the curve,
/// and is straight between its points.
double storage_indicated(const Curve& outflow, double half_step, double indication) {
  const Series& storages = outflow.xs();
  const auto at = [&](std::size_t i) { return storages[i] + (outflow.ys()[i] * half_step); };
  std::size_t low = 0;
  std::size_t high = storages.size() - 1;
  while (high - low > 1) {
    const std::size_t middle = (low + high) / 2;
    (at(middle) <= indication ? low : high) = middle;
  }
  const double share = (indication - at(low)) / (at(high) - at(low));
  return storages[low] + (share * (storages[high] - storages[low]));
}

}  // namespace

PoolRouting route_level_pool(const Curve& outflow, double initial_storage, const Series& time_s,
                             const Series& inflow) {
  PoolRouting routed;
  double storage = initial_storage;
  for (std::size_t i = 0; i < time_s.size(); ++i) {
    if (i > 0) {
      const double half_step = (time_s[i] - time_s[i - 1]) / 2;
      if (half_step <= 0) {
        throw Error(Fault::bad_input,
                    fmt::format("time_s does not rise: {} at time_s[{}] follows {}", time_s[i], i,
                                time_s[i - 1]));
      }
      const double gain = (inflow[i - 1] + inflow[i] - routed.outflow.back()) * half_step;
      storage = storage_indicated(outflow, half_step, storage + gain);
    }
    if (!outflow.covers(storage)) outflow.refuse(storage, fmt::format("at {} s", time_s[i]));
    routed.storage.push_back(storage);
    routed.outflow.push_back(outflow(storage));
  }
  return routed;
}

}  // namespace hymet::reservoirs
