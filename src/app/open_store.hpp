#pragma once

#include <filesystem>
#include <memory>

#include "service/store.hpp"

namespace hymet {

/// Reads a store's configuration and connects its back ends.
std::unique_ptr<Store> open_store(const std::filesystem::path& folder, Opening opening,
                                  const Clock& clock = Clock::system());

/// Verifies what an embedded store needs in order to be opened, which this process must not have
/// done yet.
void inspect_folder(const std::filesystem::path& folder, Inspection& inspection);

}  // namespace hymet
