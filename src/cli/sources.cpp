#include "service/sources/sources.hpp"

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace hymet::cli {
namespace {

void list(Invocation& call) {
  const Format format = parse_format(call.options, call.usual_format());
  call.emit(*call.connected_store().sources->list(format).body);
}

void run(Invocation& call) {
  const Format format = parse_format(call.options, call.usual_format());
  Options values;
  for (const std::string& argument : std::span(call.arguments).subspan(1)) {
    const std::size_t equals = argument.find('=');
    if (equals == std::string::npos) {
      throw Error(Fault::usage, fmt::format("{} has no value", in_quotes(argument)),
                  "Write each parameter as NAME=VALUE.");
    }
    values.add(argument.substr(0, equals), argument.substr(equals + 1));
  }
  const SqlSource& source = call.connected_store().sources->require(call.arguments[0]);
  call.emit(*source.run(values, format).body);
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
}

}  // namespace hymet::cli
