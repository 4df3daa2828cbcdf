#include "cli/commands.hpp"

namespace hymet::cli {

void add_backup_commands(std::vector<Command>&) {}

}  // namespace hymet::cli
