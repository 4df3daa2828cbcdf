#pragma once

#include <filesystem>

#include "observations/query/answer.hpp"
#include "observations/query/choice.hpp"
#include "observations/query/route.hpp"

namespace hymet {

/// Checks every option of a query, and prepares its answer. No row is read yet.
Answer plan_query(const ReadContext& context, const Dataset& dataset, const Options& options,
                  const std::filesystem::path& scratch);

/// The same, but rows that carry their own latitude and longitude show them, asked for or not.
Answer plan_placed_query(const ReadContext& context, const Dataset& dataset, const Options& options,
                         const std::filesystem::path& scratch);

/// How a query would be answered.
struct Explanation {
  RowRoute route;  ///< Without a router, it has neither reason nor tables.
  std::size_t stations;
  Revision revision;
};
Explanation explain_query(const ReadContext& context, const Dataset& dataset,
                          const Options& options);

/// As plan_query(), for a list of the expected times that stations missed.
Answer plan_gaps(const ReadContext& context, const Dataset& dataset, const Options& options);

}  // namespace hymet
