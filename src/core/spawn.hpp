#pragma once

#include <spawn.h>

#include <span>

namespace hymet {

/// Starts a process with no signal blocked or ignored, and with `descriptors` as its 0, 1, 2 and so
/// on, and no others. `grouping` is POSIX_SPAWN_SETSID or POSIX_SPAWN_SETPGROUP. Returns an errno.
int spawn(pid_t& id, const char* path, char* const* words, char* const* environment,
          const char* folder, std::span<const int> descriptors, short grouping);

}  // namespace hymet
