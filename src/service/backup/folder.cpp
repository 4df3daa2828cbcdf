#include "service/backup/folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "archive/file_name.hpp"
#include "catalog/inspection.hpp"
#include "core/background.hpp"

namespace hymet::backup {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view manifest_name = "hymet-backup";
constexpr std::string_view next_manifest_name = "hymet-backup.new";
constexpr std::string_view state_prefix = "state-";
constexpr std::uint64_t segment_bytes = 32U << 20;

/// A disk's own `lost+found` does not count, nor does what a first backup began with.
bool is_unused(const fs::path& folder) {
  return std::ranges::all_of(fs::directory_iterator(folder), [](const fs::directory_entry& entry) {
    return entry.path().filename() == "lost+found" || entry.path().filename() == next_manifest_name;
  });
}

void sweep_packs(const fs::path& root, const std::string& folder,
                 const std::map<std::string_view, std::uint64_t>& lengths) {
  for (const fs::directory_entry& entry : fs::directory_iterator(root / folder)) {
    const std::string path = folder + '/' + entry.path().filename().native();
    if (is_directory(entry.symlink_status())) {
      sweep_packs(root, path, lengths);
      if (is_empty(entry.path())) remove(entry.path());
    } else if (const auto kept = lengths.find(path); kept == lengths.end()) {
      remove(entry.path());
    } else if (entry.file_size() > kept->second) {
      resize_file(entry.path(), kept->second);
    }
  }
}

}  // namespace

std::string read_whole(const fs::path& path) {
  const File file = File::open(path, O_RDONLY);
  std::string bytes(file.size(), '\0');
  bytes.resize(file.read(bytes));
  return bytes;
}

std::string state_path(std::uint64_t generation, std::string_view name) {
  return fmt::format("{}{}/{}", state_prefix, generation, name);
}

Folder::Folder(const fs::path& path, int lock) : root_(File::open(path, O_RDONLY | O_DIRECTORY)) {
  if (flock(root_.descriptor(), lock | LOCK_NB) == 0) return;
  if (errno == EWOULDBLOCK) log_line(fmt::format("waiting for another user of {} to end", name()));
  if (flock(root_.descriptor(), lock) != 0) throw_system_error(errno, "lock " + name());
}

std::optional<Manifest> Folder::read_manifest() const {
  const fs::path path = fs::path(root_.name()) / manifest_name;
  if (!is_regular_file(path)) return std::nullopt;
  const std::string bytes = read_whole(path);
  std::optional<Manifest> manifest;
  if (damage_in([&] { manifest = parse_manifest(bytes, root_.name()); })) {
    throw Error(Fault::damaged, fmt::format("the manifest of the backup in {} is damaged", name()),
                "Make the backup again with 'hymet backup --replace'.");
  }
  return manifest;
}

Folder Folder::for_reading(const fs::path& path) {
  Folder folder(path, LOCK_SH);
  std::optional<Manifest> found = folder.read_manifest();
  if (!found || found->generation == 0) {
    throw Error(Fault::not_found,
                fmt::format(fmt::runtime(found ? "the first backup into {} was never finished"
                                               : "there is no backup in {}"),
                            folder.name()),
                "Name a folder that 'hymet backup' has filled.");
  }
  folder.manifest_ = std::move(*found);
  return folder;
}

Folder Folder::for_writing(const fs::path& path, bool replaces) {
  create_private_folder(path);
  Folder folder(path, LOCK_EX);
  std::optional<Manifest> found;
  try {
    found = folder.read_manifest();
  } catch (const Error& error) {
    if (error.fault() != Fault::damaged || !replaces) throw;
    folder.publish(found.emplace());
  }
  if (found) {
    folder.manifest_ = std::move(*found);
  } else if (is_unused(path)) {
    // The top of a shared disk may refuse this. What is made inside it is private anyway.
    fchmod(folder.root_.descriptor(), S_IRWXU);
    folder.publish({});
  } else {
    throw Error(Fault::conflict,
                fmt::format("{} holds something that is not a backup", folder.name()),
                "Name a new or empty folder.");
  }
  return folder;
}

File Folder::open(const SavedFile& file) const {
  try {
    return open_in(open_parent(root_, file.path, MissingFolder::fail), base_name(file.path),
                   O_RDONLY);
  } catch (const Error& error) {
    if (error.fault() != Fault::not_found) throw;
    throw Error(Fault::damaged, fmt::format("{} is missing from {}", file.path, name()));
  }
}

void Folder::read(const SavedFile& file, const std::function<void(std::string_view)>& visit,
                  std::size_t first) const {
  const File opened = open(file);
  std::string bytes;
  std::uint64_t offset = 0;
  for (std::size_t place = 0; place < file.segments.size(); ++place) {
    const auto& [length, hash] = file.segments[place];
    if (place >= first) {
      bytes.resize(std::min(length, segment_bytes));
      if (opened.read_at(offset, bytes) != length || hash_of(bytes) != hash) {
        throw Error(Fault::damaged, fmt::format("{} in {} is damaged between bytes {} and {}",
                                                file.path, name(), offset, offset + length));
      }
      visit(bytes);
    }
    offset += length;
  }
}

void Folder::verify(const SavedFile& file, std::size_t first) const {
  posix_fadvise(open(file).descriptor(), 0, 0, POSIX_FADV_DONTNEED);
  read(file, [](std::string_view /*segment*/) {}, first);
}

void Folder::publish(Manifest manifest) {
  const fs::path root = root_.name();
  const File next = open_in(root_, next_manifest_name, O_WRONLY | O_CREAT | O_TRUNC);
  next.write(serialize(manifest));
  next.sync();
  is_settled_ = false;
  rename(root / next_manifest_name, root / manifest_name);
  sync_folder(root);
  is_settled_ = true;
  manifest_ = std::move(manifest);
}

void Folder::sweep() const {
  if (!is_settled_) return;
  const fs::path root = root_.name();
  sync_folder(root);  // The manifest's writer may have died just before this.
  const std::string kept = state_path(manifest_.generation, {});
  for (const fs::directory_entry& entry : fs::directory_iterator(root)) {
    const std::string name = entry.path().filename();
    const bool is_state =
        name.starts_with(state_prefix) && parse_count(name.substr(state_prefix.size()));
    if ((is_state && name + '/' != kept) || name == next_manifest_name) remove_all(entry.path());
  }
  std::map<std::string_view, std::uint64_t> lengths;
  for (const auto& [path, pack] : manifest_.packs) lengths[pack.file.path] = pack.file.length();
  if (is_directory(symlink_status(root / "packs"))) sweep_packs(root, "packs", lengths);
}

FileWriter::FileWriter(const Folder& folder, SavedFile file)
    : folder_(folder),
      saved_(std::move(file)),
      old_segments_(saved_.segments.size()),
      length_(saved_.length()),
      file_(open_in(
          open_parent(folder.root_, saved_.path, MissingFolder::create_private_and_durable),
          base_name(saved_.path), old_segments_ == 0 ? O_WRONLY | O_CREAT | O_TRUNC : O_WRONLY)) {}

void FileWriter::write(std::string_view bytes) {
  file_.write_at(length_, bytes);
  sync_file_range(file_.descriptor(), static_cast<off_t>(length_), std::ssize(bytes),
                  SYNC_FILE_RANGE_WRITE);
  length_ += bytes.size();
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, segment_bytes - in_segment_);
    hasher_.add(part);
    in_segment_ += part.size();
    bytes.remove_prefix(part.size());
    if (in_segment_ == segment_bytes) end_segment();
  }
}

void FileWriter::end_segment() {
  saved_.segments.push_back({std::exchange(in_segment_, 0), std::exchange(hasher_, {}).hash()});
}

SavedFile FileWriter::finish() {
  if (in_segment_ > 0) end_segment();
  file_.sync();
  if (old_segments_ == 0) sync_folder(fs::path(file_.name()).parent_path());
  folder_.verify(saved_, old_segments_);
  return std::move(saved_);
}

}  // namespace hymet::backup
