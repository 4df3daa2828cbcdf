#pragma once

#include <string_view>

#include "core/options.hpp"
#include "core/progress.hpp"
#include "service/reply.hpp"
#include "service/store.hpp"

namespace hymet {

/// Lists the packs and the days of datasets that are past their `keep`; with `yes`, destroys them.
/// Whatever stops it, each file and day is left whole or expired, and the next run finishes.
Report expire(Store& store, const Options& options, std::string_view user, Progress& progress);

}  // namespace hymet
