#include "service/upkeep.hpp"

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "service/status.hpp"

namespace hymet::cli {
namespace {

void run_status(Invocation& call) {
  const StatusReport status = store_status(call.store(Opening::existing));
  call.emit((call.wants_json ? status.json : status.text) + '\n');
  if (status.faults.empty()) return;
  throw Error(Fault::unavailable, fmt::format("cannot use {}", fmt::join(status.faults, ", ")));
}

void run_reindex(Invocation& call) {
  Store& store = call.store(Opening::existing);
  call.report(reindex(store, call.options, call.progress()));
}

}  // namespace

void add_upkeep_commands(std::vector<Command>& commands) {
  commands.push_back({"status",
                      "",
                      "Show what the store holds, and whether its services are well",
                      "hymet status --json",
                      {},
                      Prints::report,
                      run_status});
  commands.push_back({"reindex",
                      "",
                      "Bring a cluster's index up to date, or make it again",
                      "hymet reindex --rebuild",
                      {rebuild_option},
                      Prints::report,
                      run_reindex});
}

}  // namespace hymet::cli
