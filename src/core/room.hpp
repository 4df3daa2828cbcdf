#pragma once

#include <cstdint>
#include <filesystem>

namespace hymet {

/// A disk with less than this free counts as full.
inline constexpr std::uint64_t least_free_bytes = 1U << 20;

/// As `df` gives it, or the greatest number if the disk does not say.
std::uint64_t free_bytes(const std::filesystem::path& folder);

/// Throws Fault::no_space if the folder's disk is full, or would be with `bytes` more.
void require_room(const std::filesystem::path& folder, std::uint64_t bytes = 0);

/// Where nameless files go: `folder`, or the system's temporary folder if this one is nearly full
/// and that has more room. So reads that sort, or make a workbook, go on with a full disk.
std::filesystem::path roomy_folder(const std::filesystem::path& folder);

}  // namespace hymet
