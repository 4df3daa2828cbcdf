#pragma once

// Saves the series of a model's result as rows of a dataset, in one durable commit.
//
// A series is a list of numbers as long as the result's `time`. Those at the top of the result are
// of the station that the options name; those in a list of objects are of each object's `name`.

#include <span>
#include <string>
#include <string_view>

#include "core/options.hpp"
#include "service/models/model.hpp"
#include "service/reply.hpp"
#include "service/store.hpp"

namespace hymet {

std::span<const OptionSpec> save_options();

struct SaveRequest {
  std::string dataset;
  Options options;  ///< Any besides save_options() are passed over.
  std::string user;
};

/// Throws what it can of save_result()'s errors, so that a long run need not come first.
void check_save(const Store& store, const SaveRequest& request);

Report save_result(Store& store, const Model& model, std::string_view result,
                   const SaveRequest& request);

}  // namespace hymet
