#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/options.hpp"
#include "formats/listing.hpp"
#include "service/reply.hpp"
#include "service/store.hpp"

namespace hymet {

std::span<const OptionSpec> search_options();

struct SearchResults : Reply {
  /// The kinds that have more matches than the limit.
  std::vector<std::string> more;
};

/// Lists the datasets, stations and files that match every option given.
SearchResults search(const Store& store, const Options& options, Format fallback);

}  // namespace hymet
