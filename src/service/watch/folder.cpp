#include "service/watch/folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>

#include "archive/file_name.hpp"
#include "core/checksum.hpp"
#include "core/text.hpp"

namespace hymet {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view leaving_suffix = ".hymet-leaving";

bool is_on_network(const fs::path& folder) {
  // NFS, three of SMB, FUSE, Ceph, 9P, AFS, Lustre, GPFS, GFS2, OCFS2 and VirtualBox.
  constexpr auto kinds = std::to_array<std::uint32_t>(
      {0x6969, 0x517B, 0xFF534D42, 0xFE534D42, 0x65735546, 0x00C36400, 0x01021997, 0x5346414F,
       0x0BD00BD0, 0x47504653, 0x01161970, 0x7461636F, 0x786F4256});
  struct statfs system{};
  return statfs(folder.c_str(), &system) != 0 ||
         std::ranges::count(kinds, static_cast<std::uint32_t>(system.f_type)) != 0;
}

/// Returns 0, or why not.
int rename_without_replacing(int from_folder, const std::string& from, int to_folder,
                             const std::string& to) {
  if (renameat2(from_folder, from.c_str(), to_folder, to.c_str(), RENAME_NOREPLACE) == 0) return 0;
  if (errno != EINVAL) return errno;
  // NFS lacks the flag.
  if (faccessat(to_folder, to.c_str(), F_OK, AT_SYMLINK_NOFOLLOW) == 0) return EEXIST;
  return renameat(from_folder, from.c_str(), to_folder, to.c_str()) == 0 ? 0 : errno;
}

/// Whether `leaf` is the open file, as it was but for being renamed.
bool is_still(const File& folder, const std::string& leaf, const File& file, FileState state) {
  struct stat named{};
  struct stat opened{};
  const auto now = FileState::of(file);
  return fstatat(folder.descriptor(), leaf.c_str(), &named, AT_SYMLINK_NOFOLLOW) == 0 &&
         fstat(file.descriptor(), &opened) == 0 && named.st_ino == opened.st_ino && now &&
         now->size == state.size && now->modified == state.modified;
}

void remove_from(const File& folder, const std::string& leaf) {
  if (unlinkat(folder.descriptor(), leaf.c_str(), 0) == 0) return;
  const int error_number = errno;
  throw_system_error(error_number, "remove a file from " + in_quotes(folder.name()));
}

void move_from(const File& folder, const std::string& leaf, fs::path target, FileState state) {
  if (exists(symlink_status(target))) target += fmt::format(".{}", state.changed);
  const int failure = rename_without_replacing(folder.descriptor(), leaf, AT_FDCWD, target);
  if (failure == 0) return;
  if (failure != EXDEV) throw_system_error(failure, "move a file to " + in_quotes(target.native()));
  // Under a temporary name, so that the other disk never shows half a file.
  const fs::path copy = target.parent_path() / fmt::format(".{}.tmp", to_hex(random_bytes(8)));
  const fs::path source = fs::path(folder.name()) / leaf;
  try {
    fs::copy_file(source, copy);
    fs::last_write_time(copy, fs::last_write_time(source));
    File::open(copy, O_RDONLY).sync();
    fs::rename(copy, target);
  } catch (const std::exception&) {
    unlink(copy.c_str());
    throw;
  }
  sync_folder(target.parent_path());
  remove_from(folder, leaf);
}

}  // namespace

std::optional<FileState> FileState::of(const File& file, const std::string& leaf) {
  struct stat status{};
  if (fstatat(file.descriptor(), leaf.c_str(), &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) != 0 ||
      !S_ISREG(status.st_mode)) {
    return std::nullopt;
  }
  return FileState{static_cast<std::uint64_t>(status.st_size), file_time(status.st_mtim),
                   file_time(status.st_ctim)};
}

WatchedFolder::WatchedFolder(const Store& store, WalkRoot root)
    : config_(store.config.watch),
      root_(std::move(root)),
      id_(digest_of(root_.path.native() + '\0' + root_.name).substr(0, 8)),
      is_local_(!is_on_network(root_.path)) {
  const auto refuse = [&](std::string_view fault, const std::string& remedy) {
    throw Error(Fault::usage, fmt::format("{} {}", in_quotes(path().native()), fault), remedy);
  };
  const fs::path own = fs::canonical(store.folder);
  if (!is_directory(path())) refuse("is not a folder", "Watch the folder that holds it.");
  if (is_within(path(), own)) refuse("is part of the store itself", "Watch a folder outside it.");
  own_folders_.push_back(own.lexically_relative(path()));
  for (const Rule& rule : store.config.rules) {
    if (rule.after != Afterwards::move) continue;
    const fs::path target = fs::weakly_canonical(path() / rule.move_to / "file").parent_path();
    if (target == path()) refuse("is where a rule moves files", "Give it another move_to.");
    own_folders_.push_back(target.lexically_relative(path()));
  }
}

std::string WatchedFolder::name_of(const std::string& path) const {
  return escape_invalid_utf8(root_.name.empty() ? path : root_.name + '/' + path);
}

bool WatchedFolder::passes_over(const std::string& path) const {
  const std::string leaf = lower_case(base_name(path));
  const auto matches = [&](const std::string& glob) { return glob_matches(glob, leaf); };
  return std::ranges::any_of(config_.ignore, matches) ||
         std::ranges::count(own_folders_, path) != 0;
}

const File& WatchedFolder::parent_of(const std::string& path) {
  const std::string_view wanted(path.data(), path.size() - base_name(path).size());
  if (parent_ && parent_path_ == wanted) return *parent_;
  File folder = File::open(root_.path, O_PATH | O_DIRECTORY);
  for (const std::string_view part : split(wanted, '/')) {
    if (!part.empty()) folder = open_in(folder, part, O_PATH | O_DIRECTORY);
  }
  parent_path_ = wanted;
  return parent_.emplace(std::move(folder));
}

std::optional<File> WatchedFolder::open(const std::string& path) {
  try {
    const File& parent = parent_of(path);
    const std::string leaf(base_name(path));
    // Merely opening a pipe or a device has effects.
    if (!FileState::of(parent, leaf)) return std::nullopt;
    return open_in(parent, leaf, O_RDONLY | O_NONBLOCK);
  } catch (const Error& error) {
    if (error.fault() == Fault::not_found) return std::nullopt;
    throw;
  }
}

Writer WatchedFolder::writer_of(const File& file) const {
  // A read lease is refused just while a writer has the file open, but only its owner may ask. One
  // who opens it in the moment that we hold the lease sends us a signal, so pick a harmless one.
  const int descriptor = file.descriptor();
  if (!is_local_ || fcntl(descriptor, F_SETSIG, SIGURG) != 0) return Writer::unknown;
  if (fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0) {
    return errno == EAGAIN ? Writer::at_work : Writer::unknown;
  }
  fcntl(descriptor, F_SETLEASE, F_UNLCK);
  return Writer::finished;
}

bool WatchedFolder::take_away(const std::string& path, const FileState& state, const Rule& rule) {
  const auto file = open(path);
  if (!file || FileState::of(*file) != state) return false;
  const File& parent = parent_of(path);
  const int folder = parent.descriptor();
  const fs::path target = root_.path / rule.move_to / path;
  if (rule.after == Afterwards::move) fs::create_directories(target.parent_path());

  // Between a check and a removal by name, a sender could put a new file under that name. So the
  // file first gets a name that no sender uses, and is checked there.
  const std::string leaf(base_name(path));
  const std::string leaving = leaf.substr(0, NAME_MAX - leaving_suffix.size()) += leaving_suffix;
  if (const int failure = rename_without_replacing(folder, leaf, folder, leaving)) {
    if (failure == ENOENT) return false;
    throw_system_error(failure, "rename " + in_quotes(file->name()));
  }
  const auto put_back = [&] { rename_without_replacing(folder, leaving, folder, leaf); };
  if (writer_of(*file) == Writer::at_work || !is_still(parent, leaving, *file, state)) {
    put_back();
    return false;
  }
  try {
    if (rule.after == Afterwards::move) {
      move_from(parent, leaving, target, state);
    } else {
      remove_from(parent, leaving);
    }
  } catch (const std::exception&) {
    put_back();
    throw;
  }
  return true;
}

bool WatchedFolder::is_leaving(const std::string& path) { return path.ends_with(leaving_suffix); }

std::string WatchedFolder::recover(const std::string& path) {
  if (!is_leaving(path)) return path;
  const std::string own = path.substr(0, path.size() - leaving_suffix.size());
  const int failure =
      rename_without_replacing(AT_FDCWD, root_.path / path, AT_FDCWD, root_.path / own);
  return failure == 0 ? own : path;
}

}  // namespace hymet
