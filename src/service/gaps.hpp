#pragma once

#include <string_view>
#include <vector>

#include "core/options.hpp"
#include "formats/listing.hpp"
#include "service/reply.hpp"
#include "service/store.hpp"

namespace hymet {

std::vector<OptionSpec> gaps_options();

/// Lists the expected times that each station missed, and how complete it is. `fallback` is the
/// format if the options name none.
Reply gaps(const Store& store, std::string_view dataset, const Options& options, Format fallback);

}  // namespace hymet
