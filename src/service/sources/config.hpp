#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/time.hpp"

namespace hymet {

/// A named query on an outside database.
struct SourceConfig {
  std::string name;
  std::string url;  ///< It may hold a password, so it is never shown.
  std::string sql;
  std::optional<std::string> version_sql;
  Micros max_age = 0;
  std::vector<std::string> tags;
  /// The zone of the database's times that have none.
  std::optional<std::string> tz;
  std::size_t connections = 0;
  Micros connect_timeout = 0;
  /// The names and values of the options of `hymet pull` that `[source.NAME.pull]` gives.
  std::vector<std::pair<std::string, std::string>> pull;
};

}  // namespace hymet
