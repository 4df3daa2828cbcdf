#pragma once

#include <map>
#include <string>

#include "archive/entries.hpp"

namespace hymet {

/// The key of a version's own entry.
std::string entry_key(const FileFacts& file);

/// The keys and values that a stored version accounts for: its entry, under the revision that it
/// has, and those by which it is found. The totals are not among them.
std::map<std::string, std::string> records_of(const FileEntry& entry);

/// Makes a version's entry lead to other blocks, unless it has expired meanwhile.
void replace_entry(CatalogEdit& edit, const FileEntry& entry);

void correct_totals(CatalogEdit& edit, FileTotals totals);

}  // namespace hymet
