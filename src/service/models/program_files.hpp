#pragma once

// The files that make up a model's program, and what they hold.

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "service/models/model.hpp"
#include "service/store.hpp"

namespace hymet {

/// As a shell in `folder` with this PATH would find it.
std::filesystem::path find_executable(const std::string& word, const std::filesystem::path& folder,
                                      std::string_view search_path);

/// The files that the command names, the scripts beside them, and those that `files` matches. A
/// folder that it matches stands for all inside. Throws for a glob that matches nothing.
std::vector<std::filesystem::path> named_files(const ModelConfig& config,
                                               const std::filesystem::path& folder);

/// Follows the files' names and contents. One that is unchanged is not read again.
ModelVersion version_of_files(const Store& store, std::span<const std::filesystem::path> paths);

}  // namespace hymet
