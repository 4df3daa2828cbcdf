#include "models/reservoirs/measures.hpp"

#include <algorithm>

namespace hymet::reservoirs {
namespace {

/// The sum of each mean times its period's seconds.
double total(const Periods& periods, const Series& means) {
  double sum = 0;
  for (std::size_t t = 0; t < means.size(); ++t) sum += means[t] * periods.seconds(t);
  return sum;
}

std::optional<double> ratio(double part, double whole) {
  return whole > 0 ? std::optional(part / whole) : std::nullopt;
}

std::optional<double> guarantee_rate(const Periods& periods, const OperationRecord& record,
                                     GuaranteeBasis basis) {
  if (record.firm_output.empty()) return std::nullopt;
  std::vector<bool> passes;
  for (std::size_t t = 0; t < periods.size(); ++t) {
    if (t == 0 || !basis.by_years ||
        year_of(periods.local_edge(t)) != year_of(periods.local_edge(t - 1)))
      passes.push_back(true);
    // Like the simulator, it takes a millionth for rounding.
    if (record.output[t] < record.firm_output[t] * (1 - 1e-6)) passes.back() = false;
  }
  return ratio(static_cast<double>(std::count(passes.begin(), passes.end(), true)),
               static_cast<double>(passes.size() + (basis.plus_one ? 1 : 0)));
}

}  // namespace

OperationMeasures measure_operation(const Periods& periods, const OperationRecord& record,
                                    GuaranteeBasis basis) {
  const double turbine_water = total(periods, record.turbine_flow);
  const double energy = total(periods, record.output) / 3600;
  const double assessed = total(periods, record.assessed_output) / 3600;
  return {energy, ratio(turbine_water, total(periods, record.inflow)),
          ratio(turbine_water, energy * 1000), guarantee_rate(periods, record, basis),
          ratio(energy - assessed, assessed)};
}

}  // namespace hymet::reservoirs
