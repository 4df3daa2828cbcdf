#pragma once

// A built-in model declares its fields once. Its help and the checks of its requests come from
// that.

#include <string_view>
#include <vector>

#include "service/models/builtin/result.hpp"
#include "service/models/builtin/value.hpp"
#include "service/models/model.hpp"

namespace hymet::builtin {

struct Declaration {
  std::string_view name;
  std::string_view summary;
  Fields request;
  /// Saved series take their units from here.
  Fields result;
  /// A request that runs, laid out for a person.
  std::string_view example;
  /// Called on many threads at once, with a request that has no unknown or absent field.
  Result (*run)(const Value& request, RunControl& control);
};

// Each adds the models of the file with its name.
void add_hydrology_models(std::vector<Declaration>& models);
void add_reservoir_models(std::vector<Declaration>& models);

/// Adds each built-in model whose name is not yet taken.
void add_builtin_models(std::vector<Model>& models);

}  // namespace hymet::builtin
