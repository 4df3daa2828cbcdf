#include "backends/embedded/tile_lock.hpp"

#include <fcntl.h>

#include <cerrno>

#include "core/checksum.hpp"
#include "core/error.hpp"

namespace hymet {

TileLock::Slot TileLock::slot_of(std::string_view dataset_name) { return checksum(dataset_name); }

TileLock::TileLock(const std::filesystem::path& folder, Slot slot)
    : file_(File::open(folder / "tiles.lock", O_RDWR | O_CREAT)), slot_(slot) {}

bool TileLock::take(int command) {
  struct flock range{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = slot_, .l_len = 1};
  while (fcntl(file_.descriptor(), command, &range) != 0) {
    if (errno == EAGAIN || errno == EACCES) return false;
    if (errno != EINTR) throw_system_error(errno, "lock a dataset");
  }
  return true;
}

TileLock TileLock::wait_for(const std::filesystem::path& folder, Slot slot) {
  TileLock lock(folder, slot);
  lock.take(F_OFD_SETLKW);
  return lock;
}

std::optional<TileLock> TileLock::try_take(const std::filesystem::path& folder, Slot slot) {
  TileLock lock(folder, slot);
  return lock.take(F_OFD_SETLK) ? std::optional(std::move(lock)) : std::nullopt;
}

}  // namespace hymet
