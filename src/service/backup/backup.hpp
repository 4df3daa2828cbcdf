#pragma once

#include <array>

#include "core/options.hpp"
#include "service/reply.hpp"
#include "service/store.hpp"

namespace hymet {

inline constexpr std::array backup_options{
    OptionSpec{"verify", "", "Only read the backup in DIR, and check every byte; needs no store"},
    OptionSpec{"full", "", "Copy the packs that DIR has already, too"},
    OptionSpec{"anyway", "", "Copy damaged packs as they are, and list them"},
    OptionSpec{"replace", "", "Overwrite a backup of another store, or of writes that this lacks"}};
inline constexpr std::array restore_options{
    OptionSpec{"anyway", "", "Restore packs that are damaged in the backup as they are"}};

/// Makes `folder` a backup of the store as it is at the start. If it fails, the folder's previous
/// backup stays whole.
Report back_up(Store& store, const std::filesystem::path& folder, const Options& options,
               Progress& progress);

/// Throws Fault::damaged, naming each file that fails its checks.
Report verify_backup(const std::filesystem::path& folder, Progress& progress);

/// A backup's packs, by their paths in the store. No backup is made into the folder while it lives.
std::unique_ptr<PackSource> open_saved_packs(const std::filesystem::path& folder);

/// Fills the empty store at `store_folder`, which `open_store` creates if need be. Nothing is
/// changed before the whole backup has been verified.
Report restore(const std::filesystem::path& folder, const std::filesystem::path& store_folder,
               const std::function<Store&()>& open_store, const Options& options,
               Progress& progress);

}  // namespace hymet
