#pragma once

#include <thread>

#include "core/options.hpp"
#include "service/reply.hpp"
#include "service/store.hpp"

namespace hymet {

/// Tidies the store's tables in the background, for at most a quarter of the time, and keeps any
/// index up to date, until the thread is destroyed.
std::jthread start_upkeep(Store& store);

inline constexpr OptionSpec rebuild_option{"rebuild", "",
                                           "Delete a cluster's indexes, and make them again"};

/// Brings a cluster's index, if there is one, up to the writes that came before the call.
Report update_index(Store& store, const Options& options, Progress& progress);

}  // namespace hymet
