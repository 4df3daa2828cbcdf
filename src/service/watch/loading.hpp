#pragma once

#include <optional>
#include <span>
#include <string>

#include "service/load.hpp"
#include "service/watch/records.hpp"

namespace hymet {

/// An archived file on its way into a dataset.
struct ArchivedLoad {
  std::string name;
  /// The bytes that were archived, if they are at hand; else they are read back.
  std::optional<std::string> bytes;
  bool is_tried = false;
  std::optional<Aside> refusal;
};

/// Loads files in order, many in each commit, and gives each that cannot be loaded its refusal.
/// `request` has no inputs; `on_loaded` hears of each commit.
///
/// It throws only for a fault of the store, and then those that it has not tried are unmarked.
void load_archived(Store& store, const LoadRequest& request, std::span<ArchivedLoad* const> files,
                   const std::function<void(const Report&)>& on_loaded);

}  // namespace hymet
