#pragma once

#include <string>

#include "catalog/inspection.hpp"
#include "formats/json_object.hpp"
#include "service/store.hpp"

namespace hymet {

/// Verifies a store, or for Mending::file_entries its files alone, and mends what `inspection`
/// allows. It is safe beside readers and writers, and waits for other upkeep. Nothing is changed if
/// a pack is in a newer format. A repair takes damaged files from `spare`, a copy of the packs.
void inspect_store(Store& store, Inspection& inspection, const PackSource* spare = nullptr);

/// Whether a repair has reported a loss after `time`, which is that of a commit to Space::tags.
bool has_lost_data_since(const Store& store, Micros time);

JsonObject to_json(const Finding& finding);

}  // namespace hymet
