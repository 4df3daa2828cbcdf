#include "archive/pack_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>

#include "archive/file_name.hpp"
#include "core/error.hpp"

namespace hymet {
namespace {

/// Each holder opens the file anew, so threads exclude one another too.
File lock(const File& folder, std::string_view name) {
  File file = open_in(folder, name, O_RDWR | O_CREAT);
  while (flock(file.descriptor(), LOCK_EX) != 0) {
    if (errno != EINTR) throw_system_error(errno, "lock the packs");
  }
  return file;
}

}  // namespace

File lock_packs(const File& folder) {
  // flock is not fair: a bulk writer could take it back for ever. Whoever is next in line holds
  // the queue, so the last holder has to wait behind it.
  const File place = lock(folder, ".queue");
  return lock(folder, ".lock");
}

}  // namespace hymet
