#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace hymet::cli {

/// Runs one command line and returns its exit status: 0 done, 1 failed, 2 wrong usage.
int run(const std::vector<std::string>& words, const StoreOpener& opener,
        FolderInspector inspector);

}  // namespace hymet::cli
