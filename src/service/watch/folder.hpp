#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "archive/folder_walk.hpp"
#include "service/store.hpp"

namespace hymet {

/// What tells one state of a file from the next, without reading it.
struct FileState {
  std::uint64_t size = 0;
  Micros modified = 0;
  Micros changed = 0;  ///< Set by the file system at any change, so that no writer can hide one.

  /// Of an open file, or of `leaf` in an open folder. Nothing unless that is a regular file.
  static std::optional<FileState> of(const File& file, const std::string& leaf = {});
  bool operator==(const FileState&) const = default;
};

enum class Writer : std::uint8_t { unknown, at_work, finished };

/// A watched folder and the files below it, which go by their paths from it. It follows no link.
class WatchedFolder {
 public:
  /// Throws Fault::usage unless it is a folder outside the store.
  WatchedFolder(const Store& store, WalkRoot root);

  const std::filesystem::path& path() const { return root_.path; }
  /// Eight bytes that stand for it in keys.
  const std::string& id() const { return id_; }
  /// False where other machines may write, and the times of files come from another clock.
  bool is_local() const { return is_local_; }

  /// A file's name in the archive.
  std::string name_of(const std::string& path) const;
  /// Whether a file or folder is temporary or hymet's own, going by its last part.
  bool passes_over(const std::string& path) const;

  /// Nothing if it has gone. Throws if it cannot be read.
  std::optional<File> open(const std::string& path);
  /// What the kernel will say of processes that have it open.
  Writer writer_of(const File& file) const;
  /// Lets go of the folder of the last file, which may since have been renamed or unmounted.
  void close() { parent_.reset(); }

  /// Moves or removes a file as the rule says, unless it is no longer in that state.
  bool take_away(const std::string& path, const FileState& state, const Rule& rule);
  /// If a crash in take_away() left a file under this path, gives it back its own and returns that.
  std::string recover(const std::string& path);
  static bool is_leaving(const std::string& path);

 private:
  const File& parent_of(const std::string& path);

  const WatchConfig& config_;
  WalkRoot root_;
  std::string id_;
  bool is_local_;
  std::vector<std::string> own_folders_;
  std::string parent_path_;
  std::optional<File> parent_;
};

}  // namespace hymet
