#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "service/sources/statement.hpp"

namespace hymet {

/// `SCHEME://user:password@host:port/database?option=value`, decoded; absent parts are empty.
struct DatabaseUrl {
  SqlDialect dialect{};
  std::string user;
  std::string password;
  std::string host;
  std::string port;
  std::string database;
  std::vector<std::pair<std::string, std::string>> options;
  /// Instead of all those, what follows `odbc:`.
  std::string connection_string;
};

/// Throws Fault::usage without quoting any of the URL. The drivers' own parsers would show parts
/// of a badly escaped password.
DatabaseUrl parse_database_url(std::string_view url);

}  // namespace hymet
