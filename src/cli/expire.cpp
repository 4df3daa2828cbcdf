#include "service/expire.hpp"

#include "cli/commands.hpp"
#include "service/datasets.hpp"

namespace hymet::cli {
namespace {

void run_expire(Invocation& call) {
  Store& store = call.store(Opening::existing);
  call.report(expire(store, call.options, Invocation::user(), call.progress()));
}

}  // namespace

void add_expire_command(std::vector<Command>& commands) {
  commands.push_back({"expire",
                      "",
                      "List the files and rows that are past their keep, or destroy them",
                      "hymet expire --yes",
                      {yes_option},
                      Prints::report,
                      run_expire});
}

}  // namespace hymet::cli
