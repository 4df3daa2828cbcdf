#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/time.hpp"

namespace hymet {

/// How `hymet pull` copies a source into a dataset.
struct PullConfig {
  std::string dataset;
  /// The column that rises whenever a row is added or changed.
  std::string cursor;
  std::optional<Micros> every;
  /// How far behind the cursor each round looks again, for transactions that committed late.
  std::optional<Micros> overlap;
  std::vector<std::pair<std::string, std::string>> load_options;
};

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
  std::optional<PullConfig> pull;
};

}  // namespace hymet
