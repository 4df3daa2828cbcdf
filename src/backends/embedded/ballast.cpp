#include "backends/embedded/ballast.hpp"

#include <fcntl.h>

#include <algorithm>

#include "core/file.hpp"
#include "core/room.hpp"

namespace hymet {
namespace {

/// Enough to copy the whole of small tables, and some hundreds of pages of any.
std::uint64_t ballast_for(std::uint64_t table_bytes) {
  constexpr std::uint64_t step = 256 << 10;
  const std::uint64_t share = std::clamp<std::uint64_t>(table_bytes / 128, 2 << 20, 256 << 20);
  return std::min(table_bytes + step, share) / step * step;
}

}  // namespace

void Ballast::fill(std::uint64_t table_bytes) const {
  std::error_code missing;
  std::uint64_t size = file_size(path_, missing);
  if (missing) size = 0;
  const std::uint64_t wanted = ballast_for(table_bytes);
  if (size >= wanted) return;
  const File file(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600), path_);
  const std::uint64_t more = std::min(wanted - size, free_bytes(path_));
  posix_fallocate(file.descriptor(), static_cast<off_t>(size), static_cast<off_t>(more));
}

void Ballast::release() const {
  std::error_code ignored;
  resize_file(path_, 0, ignored);
}

}  // namespace hymet
