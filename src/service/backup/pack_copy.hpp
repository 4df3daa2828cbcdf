#pragma once

// Packs into a backup and out of it. A backup has each up to the length that its catalogue needs.

#include "archive/pack_store.hpp"
#include "core/progress.hpp"
#include "service/backup/folder.hpp"

namespace hymet::backup {

struct NeededPack {
  std::uint64_t length = 0;
  std::string marker;
};
using NeededPacks = std::map<std::string, NeededPack>;

/// Notes what a record of Space::files says about packs.
void note_needs(NeededPacks& needed, std::string_view key, std::string_view value);

struct PackCopy {
  std::map<std::string, SavedPack> packs;
  std::uint64_t new_bytes = 0;
};

/// Copies what the folder lacks or, with `is_full`, everything, and checks each new record. Damage
/// in the store is noted in the pack's SavedPack, and never costs the backup a sound copy.
/// `entries` is the backup's copy of Space::files.
PackCopy save_packs(const PackStore& packs, const NeededPacks& needed, const Folder& folder,
                    const SavedFile& entries, std::uint64_t generation, bool is_full,
                    Progress& progress);

/// With `takes_damage`, a pack that fails its checks in the backup is restored as it is.
void restore_packs(PackStore& packs, const Folder& folder, bool takes_damage, Progress& progress);

}  // namespace hymet::backup
