#include "app/parts.hpp"

namespace hymet {

ProxyConfig read_proxy(const ConfigSection& section) {
  section.refuse("", "this is not built yet");
}

}  // namespace hymet
