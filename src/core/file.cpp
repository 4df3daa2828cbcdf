#include "core/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <utility>

#include "core/error.hpp"
#include "core/room.hpp"
#include "core/text.hpp"

namespace hymet {
namespace {

[[noreturn]] void fail(std::string_view verb, std::string_view name) {
  const int error_number = errno;
  throw_system_error(error_number, std::string(verb) + ' ' + in_quotes(name));
}

/// Repeats `call(bytes done)` until `total` bytes are done or it does none.
template <class Call>
std::size_t transfer(std::size_t total, std::string_view verb, std::string_view name, Call call) {
  std::size_t done = 0;
  while (done < total) {
    const ssize_t count = call(done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail(verb, name);
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return done;
}

}  // namespace

File File::open(const std::filesystem::path& path, int flags, unsigned mode) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC, mode);
  if (descriptor < 0) fail("open", path.native());
  return {descriptor, path};
}

File File::temporary(const std::filesystem::path& folder) {
  std::string name = roomy_folder(folder) / "scratch-XXXXXX";
  const int descriptor = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) fail("create a temporary file in", folder.native());
  File file(descriptor, name);
  if (unlink(name.c_str()) != 0) fail("remove", name);
  return file;
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::uint64_t File::size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail("inspect", name_);
  return static_cast<std::uint64_t>(status.st_size);
}

std::size_t File::read(std::span<char> buffer) const {
  return transfer(buffer.size(), "read", name_, [&](std::size_t done) {
    return ::read(descriptor_, buffer.data() + done, buffer.size() - done);
  });
}

std::size_t File::read_at(std::uint64_t offset, std::span<char> buffer) const {
  return transfer(buffer.size(), "read", name_, [&](std::size_t done) {
    return pread(descriptor_, buffer.data() + done, buffer.size() - done,
                 static_cast<off_t>(offset + done));
  });
}

void File::write(std::string_view bytes) const {
  transfer(bytes.size(), "write", name_, [&](std::size_t done) {
    return ::write(descriptor_, bytes.data() + done, bytes.size() - done);
  });
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
  transfer(bytes.size(), "write", name_, [&](std::size_t done) {
    return pwrite(descriptor_, bytes.data() + done, bytes.size() - done,
                  static_cast<off_t>(offset + done));
  });
}

void File::sync() const {
  if (fdatasync(descriptor_) != 0) fail("sync", name_);
}

MappedFile::MappedFile(const File& file) {
  const std::uint64_t size = file.size();
  if (size == 0) return;
  const void* address = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.descriptor(), 0);
  if (address == MAP_FAILED) fail("map", file.name());
  bytes_ = {static_cast<const char*>(address), size};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

void sync_folder(const std::filesystem::path& folder) {
  const File opened = File::open(folder, O_RDONLY | O_DIRECTORY);
  // EINVAL is from a file system that has no such thing, and keeps its folders in its own way.
  if (fsync(opened.descriptor()) != 0 && errno != EINVAL) fail("sync", opened.name());
}

void create_private_folder(const std::filesystem::path& folder) {
  std::error_code ignored;
  if (std::filesystem::is_directory(folder, ignored)) return;
  const std::filesystem::path parent = std::filesystem::absolute(folder).parent_path();
  create_private_folder(parent);
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) fail("create", folder.native());
  sync_folder(parent);
}

}  // namespace hymet
