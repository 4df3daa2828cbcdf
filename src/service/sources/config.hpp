#pragma once

#include <string>
#include <vector>

namespace hymet {

struct SourceConfig {
  std::string name;
  std::vector<std::string> tags;
};

}  // namespace hymet
