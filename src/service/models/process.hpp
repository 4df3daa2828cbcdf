#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/limits.hpp"
#include "service/models/model.hpp"

namespace hymet {

struct Program {
  std::filesystem::path path;
  std::vector<std::string> words;
  std::filesystem::path folder;
  /// `NAME=value`: what it has of hymet's environment, and what is then set for it alone.
  std::vector<std::string> inherited;
  std::vector<std::string> added;
};

/// Gives a program `input`, passes its standard error to `control`, and returns its standard
/// output. Throws unless it exits with status 0. Either way, none of its processes is left.
std::string run_program(const Program& program, std::string_view input, const Limits& limits,
                        RunControl& control);

}  // namespace hymet
