#include "backends/embedded/pack_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <tuple>

#include "archive/file_name.hpp"
#include "archive/pack_lock.hpp"
#include "core/error.hpp"

namespace hymet {
namespace {

constexpr std::size_t most_open_packs = 128;

File open_root(const std::filesystem::path& folder) {
  create_private_folder(folder);
  return File::open(folder, O_RDONLY | O_DIRECTORY);
}

/// Writes the pieces a megabyte or so at a time, and sets the disk to work on each meanwhile.
void write_pieces(const File& pack, std::uint64_t offset,
                  std::span<const std::string_view> pieces) {
  constexpr std::size_t stride = 1U << 20;
  std::vector<iovec> vectors;
  while (!pieces.empty()) {
    std::size_t size = 0;
    vectors.clear();
    for (const std::string_view piece : pieces) {
      vectors.push_back({const_cast<char*>(piece.data()), piece.size()});
      size += piece.size();
      if (size >= stride || vectors.size() == IOV_MAX) break;
    }
    const auto start = static_cast<off_t>(offset);
    const ssize_t result =
        pwritev(pack.descriptor(), vectors.data(), static_cast<int>(vectors.size()), start);
    if (result < 0 && errno != EINTR) {
      const int error_number = errno;
      throw_system_error(error_number, "write " + in_quotes(pack.name()));
    }
    // After a short write, the rest either follows or tells why it cannot.
    auto written = static_cast<std::size_t>(std::max<ssize_t>(result, 0));
    for (const std::string_view piece : pieces.first(vectors.size())) {
      if (written < piece.size()) pack.write_at(offset + written, piece.substr(written));
      written -= std::min(written, piece.size());
      offset += piece.size();
    }
    pieces = pieces.subspan(vectors.size());
    sync_file_range(pack.descriptor(), start, static_cast<off_t>(size), SYNC_FILE_RANGE_WRITE);
  }
}

}  // namespace

PackFolder::PackFolder(const std::filesystem::path& folder) : root_(open_root(folder)) {}

void PackFolder::exclusively(const std::function<void()>& work) {
  const File held = lock_packs(root_);
  work();
}

std::optional<File> PackFolder::open_existing(std::string_view path) const {
  try {
    return open_in(open_parent(root_, path, MissingFolder::fail), base_name(path), O_RDONLY);
  } catch (const Error& error) {
    if (error.fault() != Fault::not_found) throw;
    return std::nullopt;
  }
}

std::uint64_t PackFolder::length(std::string_view path) const {
  const std::optional<File> pack = open_existing(path);
  return pack ? pack->size() : 0;
}

void PackFolder::append(std::span<const PackAppend> appends) {
  while (!appends.empty()) {
    // Writing several before syncing any lets them share the disk's and the journal's work.
    const auto group = appends.first(std::min(appends.size(), most_open_packs));
    appends = appends.subspan(group.size());
    std::vector<File> packs;
    for (const PackAppend& append : group) {
      const bool is_new = append.expected_length == 0;
      const File folder =
          open_parent(root_, append.path,
                      is_new ? MissingFolder::create_private_and_durable : MissingFolder::fail);
      const File& pack = packs.emplace_back(
          open_in(folder, base_name(append.path), is_new ? O_WRONLY | O_CREAT : O_WRONLY));
      if (const std::uint64_t found = pack.size(); found != append.expected_length) {
        throw Error(Fault::unavailable,
                    fmt::format("{} has {} bytes where {} were expected", in_quotes(pack.name()),
                                found, append.expected_length),
                    "Make sure that nothing but hymet writes there, and try again.");
      }
      write_pieces(pack, append.expected_length, append.pieces);
    }
    for (std::size_t i = 0; i < group.size(); ++i) {
      packs[i].sync();
      if (group[i].expected_length != 0) continue;
      sync_folder(std::filesystem::path(packs[i].name()).parent_path());
    }
  }
}

std::shared_ptr<const PackFolder::Reader> PackFolder::reader(std::string_view path) const {
  // The pack may have been replaced or deleted since it was opened.
  struct stat status{};
  fstatat(root_.descriptor(), std::string(path).c_str(), &status, AT_SYMLINK_NOFOLLOW);
  {
    const std::scoped_lock guard(readers_mutex_);
    if (const auto found = readers_.find(path); found != readers_.end()) {
      if (found->second->inode == status.st_ino) return found->second;
      readers_.erase(found);
    }
  }
  std::optional<File> pack = open_existing(path);
  if (!pack) throw_damaged("the pack is missing");
  fstat(pack->descriptor(), &status);
  const std::scoped_lock guard(readers_mutex_);
  if (readers_.size() >= most_open_packs) readers_.erase(readers_.begin());
  return readers_[std::string(path)] =
             std::make_shared<Reader>(Reader{std::move(*pack), status.st_ino});
}

void PackFolder::list(const std::function<void(const ListedPack&)>& visit) const {
  const std::filesystem::path root = root_.name();
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator walk(root, error), end; !error && walk != end;
       walk.increment(error)) {
    if (walk->is_symlink() || !walk->is_regular_file() || walk->path().extension() != ".avro")
      continue;
    const std::string path = walk->path().lexically_relative(root);
    visit({path, length(path)});
  }
  if (error) throw_system_error(error.value(), "list " + in_quotes(root_.name()));
}

void PackFolder::truncate(std::string_view path, std::uint64_t length) {
  const File pack =
      open_in(open_parent(root_, path, MissingFolder::fail), base_name(path), O_WRONLY);
  if (pack.size() < length) throw_damaged("the pack ends too soon");
  if (ftruncate(pack.descriptor(), static_cast<off_t>(length)) != 0) {
    const int error_number = errno;
    throw_system_error(error_number, "shorten " + in_quotes(pack.name()));
  }
  pack.sync();
}

void PackFolder::remove(std::string_view path) {
  if (!open_existing(path)) return;
  const File folder = open_parent(root_, path, MissingFolder::fail);
  const File writable = open_in(folder, base_name(path), O_WRONLY);
  if (unlinkat(folder.descriptor(), std::string(base_name(path)).c_str(), 0) != 0) {
    const int error_number = errno;
    throw_system_error(error_number, "delete the pack " + in_quotes(path));
  }
  sync_folder(folder.name());
  // A server that has it open would keep its room. Another link to it may be someone's backup.
  if (struct stat status{}; fstat(writable.descriptor(), &status) == 0 && status.st_nlink == 0) {
    std::ignore = ftruncate(writable.descriptor(), 0);
  }
  const std::scoped_lock guard(readers_mutex_);
  readers_.erase(std::string(path));
}

void PackFolder::read(std::string_view path, std::uint64_t offset, std::span<char> out) const {
  if (reader(path)->file.read_at(offset, out) != out.size())
    throw_damaged("the pack ends too soon");
}

}  // namespace hymet
