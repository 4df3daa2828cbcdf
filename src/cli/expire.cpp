#include "cli/commands.hpp"

namespace hymet::cli {

void add_expire_command(std::vector<Command>&) {}

}  // namespace hymet::cli
