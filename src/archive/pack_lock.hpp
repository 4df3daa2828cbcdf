#pragma once

#include "core/file.hpp"

namespace hymet {

/// Waits until no other thread or process holds this folder's lock, and holds it until the file is
/// closed. Those who wait take turns.
File lock_packs(const File& folder);

}  // namespace hymet
