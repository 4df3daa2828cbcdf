#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hymet {

enum class SqlDialect : std::uint8_t { postgresql, mysql, odbc };

/// What a source's URL starts with, and what listings call it.
std::string_view dialect_name(SqlDialect dialect);

/// A query with the database's own markers in place of each `:name`. No value ever enters it.
struct SqlStatement {
  std::string sql;
  /// The parameter to bind to each marker, in order.
  std::vector<std::string> markers;
  /// It calls `now()` or a relative, so what it means depends on the session's zone.
  bool reads_clock = false;
};

/// Leaves casts, strings, quoted names and comments alone. Throws Fault::usage if one is not
/// closed, or for a second statement or a marker without a name.
SqlStatement parse_statement(std::string_view sql, SqlDialect dialect);

}  // namespace hymet
