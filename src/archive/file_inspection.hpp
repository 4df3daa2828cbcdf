#pragma once

#include "archive/file_batch.hpp"
#include "archive/pack_store.hpp"
#include "catalog/inspection.hpp"

namespace hymet {

/// Verifies the packs, the entries, and that each agrees with the other, beside any readers and
/// writers but no expiry. `batch` stores whatever a repair has to write again.
/// A repair takes damaged files from `spare`, a copy of the packs, if there is one.
void inspect_files(Catalog& catalog, PackStore& packs, FileBatch& batch, Inspection& inspection,
                   const PackSource* spare);

}  // namespace hymet
