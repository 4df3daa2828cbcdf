#include "core/room.hpp"

#include <fmt/core.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <limits>

#include "core/error.hpp"

namespace hymet {

std::uint64_t free_bytes(const std::filesystem::path& folder) {
  struct statvfs disk{};
  if (statvfs(folder.c_str(), &disk) != 0 || disk.f_blocks == 0) {
    return std::numeric_limits<std::uint64_t>::max();
  }
  return std::uint64_t{disk.f_bavail} * disk.f_frsize;
}

void require_room(const std::filesystem::path& folder, std::uint64_t bytes) {
  const std::uint64_t free = free_bytes(folder);
  const std::uint64_t needed = bytes + least_free_bytes;
  if (free >= needed) return;
  throw Error(Fault::no_space,
              fmt::format("the store's disk is full: {} KiB are free, and {} KiB are needed",
                          free >> 10, (needed + 1023) >> 10),
              "Free some disk space, or let 'hymet expire' do so, and try again.");
}

std::filesystem::path roomy_folder(const std::filesystem::path& folder) {
  constexpr std::uint64_t ample_bytes = 64U << 20;
  std::error_code failure;
  const std::uint64_t free = is_directory(folder, failure) ? free_bytes(folder) : 0;
  if (free >= ample_bytes) return folder;
  const std::filesystem::path other = std::filesystem::temp_directory_path(failure);
  return !failure && access(other.c_str(), W_OK) == 0 && free_bytes(other) > free ? other : folder;
}

}  // namespace hymet
