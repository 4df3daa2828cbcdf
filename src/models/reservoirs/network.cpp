#include "models/reservoirs/network.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "models/reservoirs/periods.hpp"

namespace hymet::reservoirs {
namespace {

void refuse_loops(const std::vector<NetworkReservoir>& reservoirs) {
  std::vector<std::optional<std::size_t>> reached_from(reservoirs.size());
  for (std::size_t first = 0; first < reservoirs.size(); ++first) {
    std::optional<std::size_t> at = first;
    for (; at && !reached_from[*at]; at = reservoirs[*at].releases_into) reached_from[*at] = first;
    if (at && reached_from[*at] == first) {
      throw Error(
          Fault::bad_input,
          fmt::format("the releases of {} flow back into it", in_quotes(reservoirs[*at].id)),
          "Check each releases_into.");
    }
  }
}

void add_limits(LinearProgramme& programme, const NetworkReservoir& reservoir, std::size_t t,
                const Linear& release, const Linear& storage) {
  const auto limit = [&](std::string_view name, double value, Linear room) {
    programme.limit({name, reservoir.id, t, value}, std::move(room));
  };
  limit("release_min", reservoir.release_min[t], release - reservoir.release_min[t]);
  limit("release_max", reservoir.release_max[t], reservoir.release_max[t] - release);
  limit("storage_min", reservoir.storage_min[t], storage - reservoir.storage_min[t]);
  limit("storage_max", reservoir.storage_max[t], reservoir.storage_max[t] - storage);
  if (const auto end = reservoir.storage_final; end && t + 1 == reservoir.benefit.size()) {
    limit("storage_final", *end, storage - *end);
    limit("storage_final", *end, *end - storage);
  }
}

/// CLP leaves values up to 1e-12 off their bounds, which would show as a negative release.
double tidied(double value) {
  return std::abs(value) < 1e5 ? (std::round(value * 1e10) / 1e10) + 0.0 : value;
}

}  // namespace

NetworkPlan solve_network(const std::vector<NetworkReservoir>& reservoirs, std::size_t periods,
                          const Checkpoint& checkpoint) {
  refuse_loops(reservoirs);
  const std::size_t count = reservoirs.size();
  LinearProgramme programme;
  std::vector<Linear> storages;
  for (const NetworkReservoir& reservoir : reservoirs)
    storages.emplace_back(reservoir.storage_initial);
  for (std::size_t t = 0; t < periods; ++t) {
    std::vector<Linear> balances = storages;
    for (std::size_t i = 0; i < count; ++i) {
      const NetworkReservoir& reservoir = reservoirs[i];
      const Linear release = programme.variable();
      storages[i] = programme.variable();
      balances[i] += reservoir.local_inflow[t] - release - storages[i];
      if (reservoir.releases_into) balances[*reservoir.releases_into] += release;
      programme.maximise(reservoir.benefit[t] * release);
      add_limits(programme, reservoir, t, release, storages[i]);
    }
    for (Linear& balance : balances) programme.require_zero(std::move(balance));
  }

  LinearProgramme::Basis basis;
  const auto solution = programme.solve(basis, checkpoint);
  if (solution.outcome == LinearProgramme::Outcome::endless) {
    throw Error(Fault::bad_input, "the benefit has no limit",
                "Give each reservoir bounds on its release or its storage.");
  }
  if (solution.outcome == LinearProgramme::Outcome::impossible) {
    const Periods undated("", "1s", 0);
    const auto name = [&](std::size_t first, std::size_t last) {
      return undated.name(first, last);
    };
    throw Error(
        Fault::bad_input,
        "no releases can meet these together: " + describe(programme.clash(checkpoint), name),
        "Ease one of them, or check the initial storages and inflows.");
  }
  NetworkPlan plan{tidied(solution.objective), std::vector<Series>(count),
                   std::vector<Series>(count)};
  for (std::size_t pair = 0; pair < count * periods; ++pair) {
    plan.release[pair % count].push_back(tidied(solution.variables[2 * pair]));
    plan.storage[pair % count].push_back(tidied(solution.variables[(2 * pair) + 1]));
  }
  return plan;
}

}  // namespace hymet::reservoirs
