#pragma once

// A dataset's file in a backup: its definition, its stations, its log and all versions of its rows.

#include "observations/table.hpp"
#include "service/backup/folder.hpp"

namespace hymet::backup {

/// Writes the dataset as of its own revision, whatever is committed meanwhile.
SavedFile save_dataset(const Table& table, const Dataset& dataset, const Folder& folder,
                       std::string path, Progress& progress);

/// Returns its id in `table`.
std::uint32_t restore_dataset(Table& table, const SavedDataset& saved, const Folder& folder,
                              const std::filesystem::path& scratch, Progress& progress);

}  // namespace hymet::backup
