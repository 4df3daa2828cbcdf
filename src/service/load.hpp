#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/file.hpp"
#include "core/options.hpp"
#include "core/progress.hpp"
#include "service/reply.hpp"
#include "service/store.hpp"

namespace hymet {

struct LoadInput {
  /// For messages and history. `--name-pattern` and correction marks are read from its last part.
  std::string name;
  /// A path is opened when its turn comes, and skipped if it has been loaded before. Bytes and open
  /// files (a request's body, a pipe) are always applied, and must outlive the call. A regular file
  /// is read from its start, wherever its descriptor stands.
  std::variant<std::filesystem::path, std::string_view, const File*> content;
};

struct LoadRequest {
  std::string dataset;
  std::vector<LoadInput> inputs;  ///< Their formats are recognised by content.
  Options options;                ///< From load_options().
  std::string user;
  /// The inputs are separate deliveries, which share a commit only for speed. The load throws
  /// Fault::conflict if two may have a row in common, since those would merge as one file's do.
  bool refuses_overlap = false;
  /// False where `encoding` speaks only of these inputs, as a request's `charset` does.
  bool remembers_encoding = true;
};

std::span<const OptionSpec> load_options();

/// Loads every input into the dataset, which it creates if need be, in one durable commit; if it
/// throws, nothing has changed. Small inputs are read on the caller's thread alone.
Report load(Store& store, const LoadRequest& request, Progress& progress = Progress::silent());

}  // namespace hymet
