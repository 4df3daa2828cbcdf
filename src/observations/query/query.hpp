#pragma once

#include <filesystem>

#include "observations/query/answer.hpp"
#include "observations/query/choice.hpp"

namespace hymet {

/// Checks every option of a query, and prepares its answer. No row is read yet.
Answer plan_query(const ReadContext& context, const Dataset& dataset, const Options& options,
                  const std::filesystem::path& scratch);

/// The same for a list of the expected times that stations missed.
Answer plan_gaps(const ReadContext& context, const Dataset& dataset, const Options& options);

}  // namespace hymet
