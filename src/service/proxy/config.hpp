#pragma once

#include <string>
#include <vector>

#include "core/time.hpp"

namespace hymet {

/// One `[[proxy]]`.
struct ProxyConfig {
  std::string path;      ///< Starts with a slash, and does not end with one.
  std::string upstream;  ///< `scheme://authority` in lower case, without a default port.
  Micros max_age = 0;
  std::vector<std::string> methods;  ///< Those that are cached.
  std::vector<std::string> ignore;   ///< Query parameters that separate no entries.
  /// Headers, in lower case, that always separate entries, and that never do.
  std::vector<std::string> vary;
  std::vector<std::string> ignore_headers;
  std::vector<std::string> tags;
  std::vector<std::string> datasets;
};

}  // namespace hymet
