#pragma once

#include <string_view>
#include <vector>

#include "core/options.hpp"
#include "formats/listing.hpp"
#include "observations/query/choice.hpp"
#include "service/index.hpp"
#include "service/reply.hpp"
#include "service/store.hpp"

namespace hymet {

inline ReadContext read_context(const Store& store) {
  return {*store.table, *store.stations, store.config.limits, store.clock->now(),
          store.index.get()};
}

inline constexpr OptionSpec explain_option{"explain", "",
                                           "Say how the rows would be found, and read none"};

std::vector<OptionSpec> query_options();

/// Reads a dataset's rows, or aggregates of them, at one revision. `fallback` is the format if the
/// options name none.
Reply query(const Store& store, std::string_view dataset, const Options& options, Format fallback);

}  // namespace hymet
