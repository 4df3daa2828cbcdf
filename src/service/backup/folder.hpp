#pragma once

// A backup's folder.
//
// - The manifest says what the backup is. It is replaced in one rename, once all that it names is
//   durable.
// - Until then no byte that the old manifest names is changed: a new backup only adds files, and
//   bytes at the ends of files.

#include <filesystem>
#include <functional>

#include "archive/file_hash.hpp"
#include "core/file.hpp"
#include "core/text.hpp"
#include "service/backup/manifest.hpp"

namespace hymet::backup {

/// Holds a lock that keeps a writer apart from readers and other writers.
class Folder {
 public:
  /// Throws unless it holds a complete backup.
  static Folder for_reading(const std::filesystem::path& path);
  /// Takes over a folder that is new or empty, and refuses one that holds anything but a backup.
  /// With `replaces`, a backup whose manifest is damaged counts as none.
  static Folder for_writing(const std::filesystem::path& path, bool replaces);

  const Manifest& manifest() const { return manifest_; }
  /// For messages.
  std::string name() const { return in_quotes(root_.name()); }

  /// Throws Fault::damaged if it is missing.
  File open(const SavedFile& file) const;
  /// Visits a file's segments from the one numbered `first`, each once it has matched its hash.
  void read(const SavedFile& file, const std::function<void(std::string_view)>& visit,
            std::size_t first = 0) const;
  /// Throws Fault::damaged unless the disk itself, rather than a cache, has those segments.
  void verify(const SavedFile& file, std::size_t first = 0) const;

  void publish(Manifest manifest);
  /// Removes what the manifest does not name.
  void sweep() const;

 private:
  friend class FileWriter;
  Folder(const std::filesystem::path& path, int lock);
  std::optional<Manifest> read_manifest() const;

  File root_;
  Manifest manifest_;
  bool is_settled_ = true;  ///< False if a failure has left it open which manifest is on the disk.
};

std::string read_whole(const std::filesystem::path& path);

/// Where the files of one generation go, packs aside.
std::string state_path(std::uint64_t generation, std::string_view name);

/// Appends to a file of a backup, creating it if it has no segments.
class FileWriter {
 public:
  FileWriter(const Folder& folder, SavedFile file);

  void write(std::string_view bytes);
  /// Makes the new bytes durable, and reads them back.
  SavedFile finish();

 private:
  void end_segment();

  const Folder& folder_;
  SavedFile saved_;
  std::size_t old_segments_;
  std::uint64_t length_;
  File file_;
  FileHasher hasher_;
  std::uint64_t in_segment_ = 0;
};

}  // namespace hymet::backup
