#include "app/parts.hpp"

namespace hymet {

RedisConfig read_redis(const ConfigSection& section) {
  section.refuse("", "this is not built yet");
}

std::unique_ptr<SharedCache> open_redis(const RedisConfig&) { return nullptr; }

}  // namespace hymet
