#pragma once

#include <string_view>
#include <vector>

#include "core/options.hpp"
#include "formats/listing.hpp"
#include "service/reply.hpp"
#include "service/store.hpp"

namespace hymet {

Reply list_datasets(const Store& store, Format format);

/// A dataset's settings, keys and elements.
Report show_dataset(const Store& store, std::string_view dataset);

std::vector<OptionSpec> set_dataset_options();
Report set_dataset(Store& store, std::string_view dataset, const Options& options,
                   std::string_view user);

Report rename_dataset(Store& store, std::string_view dataset, std::string_view name,
                      std::string_view user);

inline constexpr OptionSpec yes_option{"yes", "", "Destroy it, rather than say what would go"};
/// Destroys a dataset and its history if given `yes`, and otherwise only says what would go.
Report drop_dataset(Store& store, std::string_view dataset, const Options& options);

}  // namespace hymet
