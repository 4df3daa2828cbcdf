#pragma once

#include <span>
#include <vector>

#include "observations/query/row_plan.hpp"

namespace hymet {

/// The times of the first few hundred rows of each of a dataset's first few stations.
std::vector<std::vector<Time>> sample_times(const RowPlan& plan);

/// The dataset's step or, if it has none, the commonest interval in a sample; 0 if there is none.
Micros usual_step(const RowPlan& plan);

/// The least of the commonest values; 0 if there are none.
Micros commonest(std::vector<Micros> values);

/// Throws Fault::usage, saying that `what` needs a step.
[[noreturn]] void throw_no_step(const Dataset& dataset, std::string_view what);

}  // namespace hymet
