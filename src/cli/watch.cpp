#include "service/watch/watch.hpp"

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/serve.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "service/upkeep.hpp"

namespace hymet::cli {
namespace {

void watch_folders(Invocation& call) {
  Store& store = call.store(Opening::create);
  const auto& folders = call.arguments.empty() ? store.config.watch.folders : call.arguments;
  if (folders.empty()) {
    throw Error(Fault::usage, "a folder is needed",
                "Name one, or list them as folders under [watch] in hymet.toml.");
  }
  allow_all_descriptors();
  Watch watch(store, folders, call.options);
  if (call.options.flag("once")) {
    const FilesReport report = watch.run_once();
    call.report(report);
    if (report.failed == 0) return;
    throw Error(Fault::bad_input, "not everything could be taken in",
                "'hymet files aside' lists the files that were set aside.");
  }
  const File stop = catch_stop_signals();
  fmt::print(stderr, "Watching {}\n", fmt::join(folders, ", "));
  watch.start();
  const std::jthread upkeep = start_upkeep(store);
  await_signal(stop);
  call.report(watch.stop());
}

/// The options, with each argument as a `name`.
Options with_names(const Invocation& call) {
  Options options = call.options;
  for (const std::string& name : call.arguments) options.add("name", name);
  return options;
}

std::vector<OptionSpec> without_name(std::vector<OptionSpec> specs) {
  std::erase_if(specs, [](const OptionSpec& spec) { return spec.name == "name"; });
  return specs;
}

void list(Invocation& call) {
  call.emit(*list_aside(call.store(Opening::existing), with_names(call), call.usual_format()).body);
}

void retry(Invocation& call) {
  const FilesReport report =
      retry_aside(call.store(Opening::existing), with_names(call), Invocation::user());
  call.report(report);
  if (report.failed == 0) return;
  throw Error(Fault::bad_input, counted(report.failed, "file") + " could not be loaded");
}

void dismiss(Invocation& call) {
  call.report(dismiss_aside(call.store(Opening::existing), with_names(call)));
}

}  // namespace

void add_watch_commands(std::vector<Command>& commands) {
  commands.insert(
      commands.end(),
      {{"watch", "[DIR...]", "Archive, and load by rule, whatever arrives in folders",
        "hymet watch incoming", specs(watch_options()), Prints::report, watch_folders},
       {"files aside", "[NAME...]", "List the watched files that were set aside, and why",
        "hymet files aside '*.csv'", without_name(list_aside_options()), Prints::data, list},
       {"files retry", "[NAME...]", "Load files that were set aside, from the archive",
        "hymet files retry incoming/b.csv --time-format '%d.%m.%Y %Hh'",
        without_name(retry_aside_options()), Prints::report, retry},
       {"files dismiss",
        "NAME...",
        "Take files off that list; they stay in the archive",
        "hymet files dismiss incoming/b.csv",
        {},
        Prints::report,
        dismiss}});
}

}  // namespace hymet::cli
