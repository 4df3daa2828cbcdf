#pragma once

// Damage to the file that LMDB keeps, as opposed to the records in it.

#include <filesystem>

#include "catalog/inspection.hpp"

namespace hymet {

/// Verifies the pages of the environment in `folder`, which this process must not have open. A
/// repair copies every record that can be reached into a new file, and sets the old one aside; it
/// is refused while another process has the store open.
void inspect_table_file(const std::filesystem::path& folder, Inspection& inspection);

/// Makes a crash of this process say that damaged pages can cause one, and how to find them.
void explain_crashes();

}  // namespace hymet
