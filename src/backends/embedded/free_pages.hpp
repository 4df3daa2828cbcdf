#pragma once

#include <cstdint>

#include "backends/embedded/database.hpp"

namespace hymet {

/// LMDB's file never shrinks, so this punches holes where its free pages are, and returns how many
/// bytes the disk got back. It touches only pages that LMDB itself could overwrite at that moment,
/// so readers, writers and a crash are all safe. What a slow reader still sees is left for the next
/// call, and on a file system without holes it does nothing.
std::uint64_t release_free_pages(Database& database);

}  // namespace hymet
