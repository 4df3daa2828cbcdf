#include "service/load.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <optional>

#include "cli/commands.hpp"

namespace hymet::cli {
namespace {

void load_files(Invocation& invocation) {
  LoadRequest request{invocation.arguments[0], {}, invocation.options, Invocation::user()};
  std::optional<File> standard_input;
  for (const std::string& name : std::span(invocation.arguments).subspan(1)) {
    if (name != "-") {
      request.inputs.push_back({name, std::filesystem::path(name)});
    } else if (!standard_input) {
      standard_input.emplace(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "standard input");
      request.inputs.push_back({standard_input->name(), &*standard_input});
    }
  }
  const Report report = load(invocation.store(Opening::create), request, invocation.progress());
  invocation.report(report.text, report.json);
}

}  // namespace

void add_load_commands(std::vector<Command>& commands) {
  commands.push_back({"load", "DATASET FILE...",
                      "Load tables and reports into a dataset; - is standard input",
                      "printf 'station,time,TEM\\n57687,2024-07-01 08:00,27.4\\n' | hymet load "
                      "surface - --tz Asia/Shanghai",
                      specs(load_options()), Prints::report, load_files});
}

}  // namespace hymet::cli
