#pragma once

#include <string>
#include <vector>

namespace hymet {

struct RedisConfig {};

}  // namespace hymet
