#include "app/parts.hpp"

namespace hymet {

SourceConfig read_source(const ConfigSection& section) {
  section.refuse("", "this is not built yet");
}

std::shared_ptr<Sources> open_sources(const Store&) { return nullptr; }

}  // namespace hymet
