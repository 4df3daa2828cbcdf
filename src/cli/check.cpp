#include "cli/commands.hpp"

namespace hymet::cli {

void add_check_command(std::vector<Command>&) {}

}  // namespace hymet::cli
