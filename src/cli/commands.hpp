#pragma once

#include <vector>

#include "cli/command.hpp"

namespace hymet::cli {

// Each adds the commands of the file with its name.

}  // namespace hymet::cli
