#include "service/sources/sources.hpp"

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/serve.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "service/sources/pull.hpp"
#include "service/upkeep.hpp"

namespace hymet::cli {
namespace {

void list(Invocation& call) {
  const Format format = parse_format(call.options, call.usual_format());
  call.emit(*call.connected_store().sources->list(format).body);
}

Options parameter_values(const Invocation& call) {
  Options values;
  for (const std::string& argument : std::span(call.arguments).subspan(1)) {
    const std::size_t equals = argument.find('=');
    if (equals == std::string::npos) {
      throw Error(Fault::usage, fmt::format("{} has no value", in_quotes(argument)),
                  "Write each parameter as NAME=VALUE.");
    }
    values.add(argument.substr(0, equals), argument.substr(equals + 1));
  }
  return values;
}

void run(Invocation& call) {
  const Format format = parse_format(call.options, call.usual_format());
  const Options values = parameter_values(call);
  const SqlSource& source = call.connected_store().sources->require(call.arguments[0]);
  call.emit(*source.run(values, format).body);
}

void pull_rows(Invocation& call) {
  Store& store = call.connected_store();
  Pull pull(store, store.sources->require(call.arguments[0]), parameter_values(call), call.options,
            Invocation::user());
  if (!call.options.has("every")) return call.report(pull.run_once(call.progress()));
  const File stop = catch_stop_signals();
  fmt::print(stderr, "Pulling {} every {}\n", call.arguments[0], call.options.required("every"));
  const std::jthread rounds([&pull](const std::stop_token& token) { pull.run(token); });
  const std::jthread upkeep = start_upkeep(store);
  await_signal(stop);
}

}  // namespace

void add_source_commands(std::vector<Command>& commands) {
  commands.push_back({"source ls",
                      "",
                      "List the SQL sources of hymet.toml",
                      "hymet source ls",
                      {format_option},
                      Prints::data,
                      list});
  commands.push_back({"source run",
                      "NAME [PARAMETER=VALUE...]",
                      "Try a SQL source on its database, without the cache",
                      "hymet source run daily station=60115400 from=2024-07-01 to=2024-07-03",
                      {format_option},
                      Prints::data,
                      run});
  commands.push_back({"pull", "SOURCE [PARAMETER=VALUE...]",
                      "Copy new and changed rows from an outside database into a dataset",
                      "hymet pull reservoirs --every 1m", pull_options(), Prints::report,
                      pull_rows});
}

}  // namespace hymet::cli
