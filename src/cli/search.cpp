#include "cli/commands.hpp"

namespace hymet::cli {

void add_search_commands(std::vector<Command>& /*commands*/) {}

}  // namespace hymet::cli
