#include "cli/commands.hpp"
#include "service/freshness.hpp"

namespace hymet::cli {
namespace {

void drop_tagged(Invocation& call) {
  call.report(invalidate(call.store(Opening::existing), call.arguments));
}

}  // namespace

void add_invalidate_command(std::vector<Command>& commands) {
  commands.push_back({"invalidate",
                      "TAG...",
                      "Say that outside data has changed, to every server of the store",
                      "hymet invalidate reservoirs",
                      {},
                      Prints::report,
                      drop_tagged});
}

}  // namespace hymet::cli
