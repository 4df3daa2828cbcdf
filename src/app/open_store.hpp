#pragma once

#include <filesystem>
#include <memory>

#include "service/store.hpp"

namespace hymet {

/// Reads a store's configuration and connects its back ends.
std::unique_ptr<Store> open_store(const std::filesystem::path& folder, Opening opening,
                                  const Clock& clock = Clock::system());

}  // namespace hymet
