#pragma once

#include <string>
#include <vector>

#include "core/progress.hpp"
#include "service/store.hpp"

namespace hymet::demo {

/// Something to try on the demo's store.
struct Suggestion {
  std::string purpose;
  std::vector<std::string> words;  ///< What follows `hymet`; empty for a path.
  std::string path;                ///< What follows a server's address; empty for a command.
};

struct Tour {
  std::string summary;
  std::vector<Suggestion> suggestions;
};

/// Fills an empty store with a generated province, or finishes a fill that was cut short. A store
/// that it has filled is left as it is, whatever has happened there since. Any other store is
/// refused with Fault::conflict.
Tour prepare(Store& store, Progress& progress);

}  // namespace hymet::demo
