#pragma once

#include <string>
#include <vector>

#include "core/time.hpp"

namespace hymet {

/// The `[watch]` section of hymet.toml.
struct WatchConfig {
  /// What `hymet serve` watches.
  std::vector<std::string> folders;
  /// How long a file must stay unchanged, where nothing says that its writer has finished.
  Micros settle = 5 * micros_per_second;
  /// The time between looks at every file, which find what no notification announced.
  Micros rescan = 60 * micros_per_second;
};

}  // namespace hymet
