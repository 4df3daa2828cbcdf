#include "cli/commands.hpp"

namespace hymet::cli {

void add_model_commands(std::vector<Command>&) {}

}  // namespace hymet::cli
