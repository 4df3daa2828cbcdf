#include "service/upkeep.hpp"

#include <fmt/format.h>

#include "cli/check.hpp"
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
  run_inspection(call, Mending::file_entries, [&](Store& store, Progress& progress) {
    return update_index(store, call.options, progress);
  });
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
                      "Rebuild lost file entries from the packs, and update a cluster's index",
                      "hymet reindex",
                      {rebuild_option},
                      Prints::report,
                      run_reindex});
}

}  // namespace hymet::cli
