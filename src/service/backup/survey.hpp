#pragma once

// What backing up, verifying and restoring all check, and say.

#include "core/progress.hpp"
#include "formats/json_object.hpp"
#include "service/backup/folder.hpp"

namespace hymet::backup {

/// Throws Fault::usage if either folder is inside the other.
void check_apart(const std::filesystem::path& backup, const std::filesystem::path& store);

/// A sentence for each file that fails its checks.
struct Damage {
  std::vector<std::string> state;
  std::vector<std::string> packs;
};
Damage find_damage(const Folder& folder, Progress& progress);
/// The packs that were damaged in the store already.
std::vector<std::string> copied_damage(const Manifest& manifest);
/// A line for each of the first few.
std::string listed(std::span<const std::string> faults);

/// As in "2 datasets with 10 rows, and 1 file version in 1 pack".
std::string describe(const Manifest& manifest);
JsonObject to_json(const Manifest& manifest);

}  // namespace hymet::backup
