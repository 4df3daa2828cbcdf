#include "service/history.hpp"

#include "cli/commands.hpp"

namespace hymet::cli {
namespace {

void withdraw_values(Invocation& call) {
  call.report(withdraw(call.store(Opening::existing), call.arguments[0], call.options,
                       Invocation::user(), call.progress()));
}

void undo_revision(Invocation& call) {
  call.report(undo(call.store(Opening::existing), call.arguments[0], call.arguments[1],
                   call.options, Invocation::user(), call.progress()));
}

}  // namespace

void add_history_commands(std::vector<Command>& commands) {
  commands.insert(
      commands.end(),
      {{"history", "DATASET", "List every value that cells have had, and where each came from",
        "hymet history surface --station 57687 --at '2024-07-01 08:00'", history_options(),
        Prints::data, print_read<history>},
       {"changes", "DATASET", "List the cells that have changed since a revision or time",
        "hymet changes surface --since 41", changes_options(), Prints::data, print_read<changes>},
       {"withdraw", "DATASET", "Take wrong values out of reads; history keeps them",
        "hymet withdraw surface --station 57687 --elements TEM --where 'TEM>60'",
        withdraw_options(), Prints::report, withdraw_values},
       {"undo",
        "DATASET REVISION",
        "Take back a load, a withdrawal or an undo",
        "hymet undo surface 42",
        {anyway_option},
        Prints::report,
        undo_revision}});
}

}  // namespace hymet::cli
