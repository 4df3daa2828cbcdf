#include "service/search.hpp"

#include <fmt/format.h>

#include "cli/commands.hpp"

namespace hymet::cli {
namespace {

void run_search(Invocation& call) {
  for (const std::string& text : call.arguments) call.options.add("text", text);
  const SearchResults found =
      search(call.store(Opening::existing), call.options, call.usual_format());
  call.emit(*found.body);
  if (found.more.empty()) return;
  call.report(fmt::format("More {}s match: narrow the search, or raise --limit.",
                          fmt::join(found.more, "s and ")),
              {});
}

}  // namespace

void add_search_commands(std::vector<Command>& commands) {
  commands.push_back({"search", "[TEXT...]",
                      "Find datasets, stations and files by text, time and area",
                      "hymet search radar --from 2024-07-01 --bbox 111.5,27,114,29.5",
                      specs(search_options().subspan(1)), Prints::data, run_search});
}

}  // namespace hymet::cli
