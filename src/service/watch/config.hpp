#pragma once

#include <string>
#include <vector>

#include "core/time.hpp"

namespace hymet {

/// The `[watch]` section of hymet.toml.
struct WatchConfig {
  /// What `hymet serve` watches.
  std::vector<std::string> folders;
  /// Files and folders to pass over, as globs for the last part of a name, in lower case.
  std::vector<std::string> ignore{".*",         "~*",           "*~",        "#*#",
                                  "*.tmp",      "*.part",       "*.partial", "*.filepart",
                                  "*.download", "*.crdownload", "thumbs.db", "desktop.ini"};
  /// Whether to ask the kernel for notifications.
  bool notify = true;
  /// How long a file must stay unchanged once its writer has closed it.
  Micros quiet = micros_per_second;
  /// The same where nothing says whether its writer has finished, and before a file is taken away.
  Micros settle = 5 * micros_per_second;
  /// The time between looks at every file, which find what no notification announced.
  Micros rescan = 60 * micros_per_second;
};

}  // namespace hymet
