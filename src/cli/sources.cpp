#include "cli/commands.hpp"

namespace hymet::cli {

void add_source_commands(std::vector<Command>&) {}

}  // namespace hymet::cli
