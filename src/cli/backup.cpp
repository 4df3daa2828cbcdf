#include "service/backup/backup.hpp"

#include "catalog/inspection.hpp"
#include "cli/commands.hpp"

namespace hymet::cli {
namespace {

/// A damaged link between pages can lead to sound but outdated records, which no read notices.
void require_sound_pages(Invocation& call) {
  Inspection inspection(Mending::nothing, call.progress(),
                        [](const Finding& finding) { throw_damaged(finding.what); });
  call.inspect_folder(call.store_folder(), inspection);
}

void run_backup(Invocation& call) {
  const std::string& folder = call.arguments[0];
  if (!call.options.flag("verify")) {
    require_sound_pages(call);
    return call.report(
        back_up(call.store(Opening::existing), folder, call.options, call.progress()));
  }
  if (call.options.entries().size() > 1) {
    throw Error(Fault::usage, "--verify makes no backup, so it takes none of its options");
  }
  call.report(verify_backup(folder, call.progress()));
}

void run_restore(Invocation& call) {
  const auto open = [&]() -> Store& { return call.store(Opening::create); };
  call.report(restore(call.arguments[0], call.store_folder(), open, call.options, call.progress()));
}

}  // namespace

void add_backup_commands(std::vector<Command>& commands) {
  commands.push_back({"backup", "DIR", "Copy the store with its history to a folder, and verify it",
                      "hymet backup /mnt/backup/hymet", specs(backup_options), Prints::report,
                      run_backup});
  commands.push_back({"restore", "DIR", "Fill an empty store, embedded or a cluster, from a backup",
                      "hymet restore /mnt/backup/hymet --store restored", specs(restore_options),
                      Prints::report, run_restore});
}

}  // namespace hymet::cli
