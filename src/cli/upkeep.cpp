#include "cli/commands.hpp"

namespace hymet::cli {

void add_upkeep_commands(std::vector<Command>& /*commands*/) {}

}  // namespace hymet::cli
