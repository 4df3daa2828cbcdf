#pragma once

// The two kinds of `[model.NAME]`. The store must outlive them.

#include "service/models/model.hpp"
#include "service/models/secrets.hpp"
#include "service/store.hpp"

namespace hymet {

Model command_model(const Store& store, const ModelConfig& config, const Secrets& secrets);
Model url_model(const Store& store, const ModelConfig& config, const Secrets& secrets);

}  // namespace hymet
