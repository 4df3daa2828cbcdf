#pragma once

// The seam between SQL sources and the drivers in backends/sql.
//
// - A session cannot write, speaks Unicode, and has the source's zone whatever its server's is.
// - Values are bound, and never become part of the SQL.
// - No message holds a password.

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "core/zone.hpp"

namespace hymet {

/// How a driver spells a column's values.
enum class SqlType : std::uint8_t {
  text,
  number,      ///< Decimal digits, with any exponent; or `NaN`, `Infinity`, `-Infinity`.
  boolean,     ///< `t` or `1`; anything else is false.
  bytes,       ///< The bytes themselves.
  local_time,  ///< A date and a time of day that are stored without a zone.
  instant,     ///< The same with an offset, or else in the session's zone.
};

struct SqlColumn {
  std::string name;
  SqlType type;
};

/// Nothing stands for NULL.
using SqlField = std::optional<std::string_view>;

class SqlSink {
 public:
  virtual ~SqlSink() = default;
  /// Called before any row. It discards whatever an earlier attempt gave.
  virtual void start(std::vector<SqlColumn> columns) = 0;
  virtual void row(std::span<const SqlField> fields) = 0;
};

/// The value for one marker.
struct SqlArgument {
  std::string name;
  std::string text;
  /// If the text is a time with an offset, that instant.
  std::optional<Micros> instant;
  std::optional<Zone> zone;  ///< The source's `tz`.

  /// The text for a type without a zone, whose database would drop an offset without a word.
  /// Throws Fault::usage if there is an offset, and no zone to convert it to.
  std::string zoneless() const;
};

/// A driver's failure, in the database's own words. Sources adds the source's name and a remedy.
class SqlFailure : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    unreachable,  ///< No connection could be made, or it was lost.
    too_slow,     ///< The time limit passed.
    bad_value,    ///< An argument does not suit its place.
    refused,      ///< The SQL is wrong, or not allowed.
  };
  SqlFailure(Kind failure, const std::string& cause) : std::runtime_error(cause), kind(failure) {}

  Kind kind;
};

/// One session, used by one thread at a time. It is discarded after any failure but bad_value.
class SqlConnection {
 public:
  virtual ~SqlConnection() = default;
  /// Gives the rows as they arrive, in flat memory, and leaves no transaction open.
  virtual void run(const std::string& sql, std::span<const SqlArgument> arguments,
                   SqlSink& sink) = 0;
};

/// Opens a connection, or throws. It is called on many threads at once.
using SqlConnector = std::function<std::unique_ptr<SqlConnection>()>;

}  // namespace hymet
