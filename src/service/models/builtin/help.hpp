#pragma once

#include <string>

#include "service/models/model.hpp"

namespace hymet::builtin {

/// A model's fields, their units and its example. Of a user's own model, only the kind is known.
std::string help_text(const Model& model);
std::string help_json(const Model& model);
/// Throws Fault::not_found for a user's own model.
std::string example_of(const Model& model);

}  // namespace hymet::builtin
