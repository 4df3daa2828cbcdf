#pragma once

#include <thread>

#include "service/store.hpp"

namespace hymet {

/// Tidies the store's tables in the background, for at most a quarter of the time, until the thread
/// is destroyed.
std::jthread start_upkeep(Store& store);

}  // namespace hymet
