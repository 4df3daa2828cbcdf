#pragma once

#include <optional>

#include "models/reservoirs/periods.hpp"

namespace hymet::reservoirs {

/// A plant's record, as means over each period in m3/s and MW. The last two may be empty.
struct OperationRecord {
  Series inflow;
  Series turbine_flow;
  Series output;
  Series firm_output;
  Series assessed_output;  ///< What the approved rules would have given.
};

/// How a guarantee rate counts.
struct GuaranteeBasis {
  bool by_years = false;  ///< A calendar year passes if every period that starts in it does.
  bool plus_one = false;  ///< Divides by n + 1, as design practice does.
};

/// A rate is absent if its input is, or if it would divide by zero.
struct OperationMeasures {
  double energy_mwh = 0;
  std::optional<double> water_use_rate;
  std::optional<double> water_consumption_rate;  ///< In m3 for each kWh.
  std::optional<double> guarantee_rate;
  std::optional<double> energy_improvement_rate;
};

OperationMeasures measure_operation(const Periods& periods, const OperationRecord& record,
                                    GuaranteeBasis basis);

}  // namespace hymet::reservoirs
