#pragma once

#include "archive/pack_store.hpp"
#include "service/backup/folder.hpp"

namespace hymet::backup {

/// Whether no file needs the bytes that the saved pack has damaged or lacks, as after a damaged
/// file has been stored anew. `entries` is the backup's copy of Space::files.
bool is_damage_unused(const PackSource& saved, const ListedPack& pack, const Folder& folder,
                      const SavedFile& entries);

}  // namespace hymet::backup
