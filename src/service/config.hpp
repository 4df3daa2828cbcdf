#pragma once

#include <string>
#include <vector>

#include "archive/rule.hpp"
#include "core/limits.hpp"

namespace hymet {

/// Everything that a store's hymet.toml can say.
struct Config {
  std::vector<Rule> rules;
  Limits limits;
  /// Names that a server answers to, besides its own addresses.
  std::vector<std::string> hosts;
};

}  // namespace hymet
