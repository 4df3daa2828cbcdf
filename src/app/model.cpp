#include "app/parts.hpp"

namespace hymet {

ModelConfig read_model(const ConfigSection& section) {
  section.refuse("", "this is not built yet");
}

std::shared_ptr<Models> open_models(const Store&) { return nullptr; }

}  // namespace hymet
