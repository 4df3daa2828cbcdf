#pragma once

// Reads of datasets, in the form that the cache takes. Their heads are media types.

#include <string>
#include <string_view>

#include "cache/cache.hpp"
#include "core/options.hpp"
#include "formats/listing.hpp"
#include "service/reply.hpp"
#include "service/store.hpp"

namespace hymet {

struct CacheableRead {
  Cacheable cacheable;
  /// Follows the body. It names the present revision, which is no reason to compute the rest again.
  std::string ending;
};

/// As query(), checked and pinned. Its key changes only with a write to the days that it reads.
CacheableRead cacheable_query(const Store& store, std::string_view dataset, const Options& options,
                              Format fallback);

using DatasetRead = Reply (*)(const Store&, std::string_view, const Options&, Format);

/// Any other read of a dataset that depends on the present time only through `--last`. Its key
/// changes with every write. The arguments must outlive it.
Cacheable cacheable_read(const Store& store, std::string_view kind, DatasetRead read,
                         std::string_view dataset, const Options& options, Format fallback);

}  // namespace hymet
