#pragma once

#include <string_view>
#include <vector>

#include "core/options.hpp"
#include "formats/listing.hpp"
#include "service/reply.hpp"
#include "service/store.hpp"

namespace hymet {

std::vector<OptionSpec> query_options();

/// Reads a dataset's rows, or aggregates of them, at one revision. `fallback` is the format if the
/// options name none.
Reply query(const Store& store, std::string_view dataset, const Options& options, Format fallback);

}  // namespace hymet
