#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/time.hpp"

namespace hymet {

/// A `[model.NAME]` of hymet.toml. It has a command or a URL.
struct ModelConfig {
  std::string name;
  std::vector<std::string> command;
  std::string url;
  /// `NAME=value` for a command's environment, and `Name: value` for a URL's requests.
  std::vector<std::string> env;
  std::vector<std::string> headers;
  /// Globs for what else a command reads.
  std::vector<std::string> files;
  std::string version;
  std::vector<std::string> tags;
  std::optional<Micros> timeout;
  std::optional<Micros> max_age;
  bool cache = true;
  /// How many of its runs one server has going at once; 0 for one on each core.
  std::uint64_t runs_at_once = 0;
  /// How many more may wait for their turn.
  std::uint64_t queued_runs = 256;
};

}  // namespace hymet
