#pragma once

#include <chrono>

#include "backends/sql/database_url.hpp"
#include "service/sources/connection.hpp"

namespace hymet {

struct SqlSettings {
  DatabaseUrl url;
  Zone zone;  ///< Of the session.
  std::chrono::seconds connect_timeout;
  std::chrono::seconds query_timeout;
};

// Each loads its client library when it is first called.
std::unique_ptr<SqlConnection> connect_postgresql(const SqlSettings& settings);
std::unique_ptr<SqlConnection> connect_mysql(const SqlSettings& settings);
std::unique_ptr<SqlConnection> connect_odbc(const SqlSettings& settings);

/// Throws Fault::usage for an option that a `mysql://` URL cannot have.
void check_mysql_options(const DatabaseUrl& url);

}  // namespace hymet
