#pragma once

#include <string>
#include <vector>

namespace hymet {

struct ProxyConfig {
  std::vector<std::string> tags;
};

}  // namespace hymet
