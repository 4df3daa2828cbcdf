#pragma once

#include <dirent.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/file.hpp"
#include "core/time.hpp"

namespace hymet {

/// A file or folder to archive, and what to call it.
struct WalkRoot {
  std::filesystem::path path;  ///< Absolute, and through no link.
  std::string name;            ///< Empty for a folder whose contents get no prefix.
};

/// Names the paths that a user gave: each by its own last part, or by its path below `root`. If two
/// would share a name, all are named from the folder that holds them all. A path that cannot be
/// resolved goes to `on_failure`; one outside `root` is Fault::usage.
std::vector<WalkRoot> name_roots(std::span<const std::string> paths,
                                 const std::optional<std::string>& root,
                                 const std::function<void(const std::string&)>& on_failure);

/// Whether `path` is `folder` or lies below it, going by their spelling.
bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder);

/// A file's time, clamped to the years 1 to 9999, which can be written and asked for.
Micros file_time(const timespec& time);

struct FoundFile {
  std::shared_ptr<const File> folder;
  std::string leaf;  ///< Its name in that folder.
  std::string name;  ///< Its name in the archive, which may not be UTF-8 yet.
};

/// Finds the regular files under some roots, mostly in the order of their names. It follows no
/// link, and its memory does not grow with the number of files.
class FolderWalk {
 public:
  /// Each is given a sentence that names the path.
  struct Listener {
    std::function<void(const std::string&)> on_skip;
    std::function<void(const std::string&)> on_failure;
    /// If set, it is given each folder's name before the folder is opened, and may pass it over.
    std::function<bool(const std::string&)> enters;
  };

  /// Nothing in `excluded`, the store's own folder, is ever opened.
  FolderWalk(std::span<const WalkRoot> roots, const std::filesystem::path& excluded,
             Listener listener);

  std::optional<FoundFile> next();

 private:
  struct Level {
    std::shared_ptr<const File> folder;
    std::shared_ptr<DIR> listing;  ///< Null once read to its end.
    std::string prefix;
    std::vector<std::pair<std::string, std::uint8_t>> entries;  ///< With their types; last first.
  };

  std::optional<FoundFile> take_root(const WalkRoot& root);
  std::optional<FoundFile> take_entry();
  bool wants(const std::string& name) const { return !listener_.enters || listener_.enters(name); }
  void enter(File folder, const std::string& name);
  static void read_entries(Level& level);

  std::span<const WalkRoot> roots_;
  std::filesystem::path excluded_;
  Listener listener_;
  std::vector<Level> levels_;
};

}  // namespace hymet
