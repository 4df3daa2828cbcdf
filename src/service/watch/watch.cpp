#include "service/watch/watch.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "formats/json_object.hpp"
#include "service/watch/watcher.hpp"

namespace hymet {
namespace {

constexpr auto specs = std::to_array<OptionSpec>({
    {"once", "", "Take what is there now, and stop"},
    {"root", "DIR", "Name files by their paths below this folder"},
});

}  // namespace

std::span<const OptionSpec> watch_options() { return specs; }

Watch::Watch(Store& store, std::span<const std::string> folders, const Options& options) {
  const auto roots = name_roots(folders, options.text("root"), [](const std::string& reason) {
    throw Error(Fault::not_found, reason, "Make the folder to be watched, or correct its path.");
  });
  for (const WalkRoot& root : roots) {
    for (const WalkRoot& other : roots) {
      if (&root == &other || !is_within(root.path, other.path)) continue;
      throw Error(Fault::usage,
                  fmt::format("{} is inside {}", in_quotes(root.path.native()),
                              in_quotes(other.path.native())),
                  "Watch only the outer folder, which takes in all below it.");
    }
    watchers_.push_back(std::make_unique<FolderWatcher>(store, root));
  }
}

Watch::~Watch() = default;

void Watch::start() {
  for (const auto& watcher : watchers_) {
    threads_.emplace_back([&watcher](const std::stop_token& stop) { watcher->run(stop); });
  }
}

FilesReport Watch::stop() {
  for (std::jthread& thread : threads_) thread.request_stop();
  threads_.clear();
  WatchTally tally;
  for (const auto& watcher : watchers_) tally += watcher->tally();
  JsonObject json;
  json.count("archived", tally.archived).count("loaded", tally.loaded);
  json.count("set_aside", tally.set_aside).count("moved", tally.moved);
  json.count("removed", tally.removed).count("unfinished", tally.unfinished);
  json.count("faults", tally.faults);
  return {{tally.text() + '.', json.finish()}, tally.set_aside + tally.faults};
}

FilesReport Watch::run_once() {
  std::exception_ptr first_failure;
  for (const auto& watcher : watchers_) {
    try {
      watcher->run_once();
    } catch (const Error&) {
      if (!first_failure) first_failure = std::current_exception();
    }
  }
  if (first_failure) std::rethrow_exception(first_failure);
  return stop();
}

}  // namespace hymet
