#pragma once

#include "catalog/inspection.hpp"
#include "cli/command.hpp"

namespace hymet::cli {

/// Inspects the store and prints the findings, as they come if they are many. Then `more`, if the
/// store could be opened, adds to the report. Throws if anything is damaged or lost.
void run_inspection(Invocation& call, Mending mending,
                    const std::function<Report(Store&, Progress&)>& more = {},
                    const PackSource* spare = nullptr);

}  // namespace hymet::cli
