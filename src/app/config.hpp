#pragma once

#include <filesystem>

#include "service/config.hpp"

namespace hymet {

/// Reads a hymet.toml; a file that does not exist gives the defaults. Any mistake is
/// Fault::bad_input, with its line.
Config read_config(const std::filesystem::path& path);

}  // namespace hymet
