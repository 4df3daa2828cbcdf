#pragma once

// Watched folders. Whatever arrives is archived, and loaded if its rule names a dataset.
//
// - No file is taken while it is known to be written, and none is taken away until it has been
//   read back from the archive.
// - A crash or a fault of the store loses nothing, and sets nothing aside.
// - One process of a store watches a folder at a time, and any others stand by.

#include <memory>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "formats/listing.hpp"
#include "service/files.hpp"

namespace hymet {

class FolderWatcher;

std::span<const OptionSpec> watch_options();

class Watch {
 public:
  /// Throws if a folder cannot be watched. It reads the option `root`.
  Watch(Store& store, std::span<const std::string> folders, const Options& options = {});
  ~Watch();

  /// Watches each folder on a thread of its own, and logs what happens.
  void start();
  /// Waits for the files in hand, and reports on all since start().
  FilesReport stop();
  /// Instead of those two: takes what is there now.
  FilesReport run_once();

 private:
  std::vector<std::unique_ptr<FolderWatcher>> watchers_;
  std::vector<std::jthread> threads_;
};

// The files that were set aside. The option `name` picks some by globs, and may be repeated.

std::vector<OptionSpec> list_aside_options();
/// In order of name.
Reply list_aside(const Store& store, const Options& options, Format fallback);

/// `name`, and load options, which take the place of the rule's own.
std::vector<OptionSpec> retry_aside_options();
/// Loads them from the archive. Those that are refused again count as failed, and stay listed.
FilesReport retry_aside(Store& store, const Options& options, const std::string& user);

std::vector<OptionSpec> dismiss_aside_options();
/// Takes them off the list. They stay in the archive.
Report dismiss_aside(Store& store, const Options& options);

}  // namespace hymet
