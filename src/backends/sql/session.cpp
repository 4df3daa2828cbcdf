#include "backends/sql/session.hpp"

#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <limits>

namespace hymet {
namespace {

int milliseconds(std::chrono::seconds time) {
  return static_cast<int>(
      std::min<std::int64_t>(time.count() * 1000, std::numeric_limits<int>::max()));
}

}  // namespace

std::vector<std::string> postgresql_session(const SqlSettings& settings) {
  const std::string& zone = settings.zone.name();
  // PostgreSQL would read a bare '+08:00' as POSIX does: west of Greenwich.
  const std::string_view interval = parse_offset(zone) ? "interval" : "";
  return {fmt::format(
      "set default_transaction_read_only = on; set statement_timeout = {}; set time zone {} '{}'; "
      "set datestyle = iso; set intervalstyle = iso_8601; set extra_float_digits = 3; "
      "set bytea_output = hex; set standard_conforming_strings = on",
      milliseconds(settings.query_timeout), interval, zone)};
}

std::vector<std::string> mysql_session(const SqlSettings& settings, std::string_view version) {
  const std::string& zone = settings.zone.name();
  const std::string limit =
      version.find("MariaDB") != std::string_view::npos
          ? fmt::format("max_statement_time = {}", settings.query_timeout.count())
          : fmt::format("max_execution_time = {}", milliseconds(settings.query_timeout));
  return {"set session transaction read only",
          fmt::format("set autocommit = 1, {}, time_zone = '{}'", limit,
                      zone == "UTC" ? "+00:00" : zone)};
}

SqlFailure::Kind kind_of_state(std::string_view state) {
  using Kind = SqlFailure::Kind;
  if (state.starts_with("22")) return Kind::bad_value;
  if (state == "57014" || state == "HYT00") return Kind::too_slow;
  const bool is_lost = state.starts_with("08") || state.starts_with("57P") || state == "HYT01";
  return is_lost ? Kind::unreachable : Kind::refused;
}

void watch_peer(int socket, const SqlSettings& settings) {
  // These fail on a Unix socket, which has no need of them.
  const auto set = [socket](int level, int option, int value) {
    setsockopt(socket, level, option, &value, sizeof value);
  };
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 30);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 5);
  set(IPPROTO_TCP, TCP_USER_TIMEOUT, milliseconds(settings.connect_timeout));
}

}  // namespace hymet
