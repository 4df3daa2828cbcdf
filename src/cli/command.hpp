#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/options.hpp"
#include "core/progress.hpp"
#include "core/stream.hpp"
#include "formats/listing.hpp"
#include "service/reply.hpp"
#include "service/store.hpp"

namespace hymet::cli {

using StoreOpener = std::function<std::unique_ptr<Store>(const std::filesystem::path&, Opening)>;
/// Looks at a store's own files before it is opened, which damage to them could prevent.
using FolderInspector = void (*)(const std::filesystem::path&, Inspection&);

/// What a command was given, and its ways out. A command fails by throwing an Error.
class Invocation {
 public:
  Invocation(StoreOpener opener, std::filesystem::path store_folder)
      : opener_(std::move(opener)), store_folder_(std::move(store_folder)) {}

  std::vector<std::string> arguments;
  /// Those of the command's own options that were given, apart from `--json` and `--output`.
  Options options;
  bool wants_json = false;
  std::string output_path;
  FolderInspector inspect_folder = nullptr;

  const std::filesystem::path& store_folder() const { return store_folder_; }
  Store& store(Opening opening);
  /// An existing store, with every source and model that is configured.
  Store& connected_store() {
    store(Opening::existing).config.require_whole();
    return *store_;
  }
  /// A bar on standard error if that is a terminal; it is wiped before anything else is printed.
  Progress& progress();
  /// Who is running the command, for history.
  static std::string user();

  /// Writes data to standard output, or to `--output`, which gets all of it or stays as it was.
  void emit(Stream& data);
  void emit(std::string_view data);
  /// Prints `text` to standard error or, with `--json`, `json` to standard output.
  void report(std::string_view text, std::string_view json);
  void report(const Report& done) { report(done.text, done.json); }
  /// The format where no option names one: `-o rain.json` asks for JSON as plainly as that would.
  /// Throws if the extension asks for one that hymet does not write.
  Format usual_format() const;

 private:
  StoreOpener opener_;
  std::filesystem::path store_folder_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<Progress> progress_;
};

/// Prints a read of the dataset that the first argument names.
template <auto Read>
void print_read(Invocation& call) {
  const Store& store = call.store(Opening::existing);
  call.emit(*Read(store, call.arguments[0], call.options, call.usual_format()).body);
}

/// What a command prints, which decides the common option that it takes.
enum class Prints : std::uint8_t {
  data,    ///< Takes `-o FILE`.
  report,  ///< Takes `--json`.
  other,
};

struct Command {
  std::string_view name;  ///< One word, or a group and a word: "files add".
  /// As the help shows them: "DATASET FILE...". `[NAME]` is optional, and dots repeat the last.
  std::string_view arguments;
  std::string_view summary;
  std::string_view example;
  std::vector<OptionSpec> options;
  Prints prints;
  void (*run)(Invocation&);
  /// The store's folder where neither `--store` nor HYMET_STORE names one.
  std::string_view default_store = "hymet-data";
};

inline std::vector<OptionSpec> specs(std::span<const OptionSpec> options) {
  return {options.begin(), options.end()};
}

/// Every command, in the order of the help.
std::vector<Command> all_commands();

}  // namespace hymet::cli
