#include "backends/sql/database_url.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "net/url.hpp"

namespace hymet {
namespace {

[[noreturn]] void refuse_url() {
  throw Error(Fault::usage, "it is malformed",
              "Write SCHEME://user:password@host:port/database, with %40 for @, %2F for /, %3F for "
              "? and %25 for % within a part.");
}

std::string decoded(std::string_view part) {
  std::string text = percent_decoded(part);
  if (text.find('\0') != std::string::npos) refuse_url();
  return text;
}

/// Removes the first `separator` and what follows from `text`, and returns what followed.
std::string_view cut(std::string_view& text, char separator, std::size_t from = 0) {
  const std::size_t at = text.find(separator, from);
  if (at == std::string_view::npos) return {};
  const std::string_view after = text.substr(at + 1);
  text = text.substr(0, at);
  return after;
}

SqlDialect dialect_of(std::string_view scheme) {
  if (scheme == "postgresql" || scheme == "postgres") return SqlDialect::postgresql;
  if (scheme == "mysql" || scheme == "mariadb") return SqlDialect::mysql;
  if (scheme == "odbc") return SqlDialect::odbc;
  throw Error(Fault::usage, "its scheme is unknown",
              "Start it with postgresql://, mysql:// or odbc:.");
}

}  // namespace

DatabaseUrl parse_database_url(std::string_view url) {
  std::string_view rest = cut(url, ':');
  DatabaseUrl parts{dialect_of(url)};
  if (parts.dialect == SqlDialect::odbc) {
    if (rest.find('=') == std::string_view::npos || rest.starts_with("//")) {
      throw Error(Fault::usage, "it has no connection string",
                  "Write it as odbc:DSN=hydro;UID=reader;PWD=secret.");
    }
    parts.connection_string = rest;
    return parts;
  }
  if (!rest.starts_with("//")) refuse_url();
  rest.remove_prefix(2);
  if (const std::size_t at = rest.rfind('@'); at != std::string_view::npos) {
    std::string_view user = rest.substr(0, at);
    if (user.find_first_of("/?") != std::string_view::npos) refuse_url();
    parts.password = decoded(cut(user, ':'));
    parts.user = decoded(user);
    rest.remove_prefix(at + 1);
  }
  for (std::string_view option : split(cut(rest, '?'), '&')) {
    const std::string_view value = cut(option, '=');
    if (!option.empty()) parts.options.emplace_back(decoded(option), decoded(value));
  }
  parts.database = decoded(cut(rest, '/'));
  parts.port = cut(rest, ':', rest.starts_with('[') ? rest.find(']') : 0);
  if (!parts.port.empty() && parse_count(parts.port).value_or(65'536) > 65'535) refuse_url();
  const bool is_ipv6 = rest.starts_with('[') && rest.ends_with(']');
  parts.host = decoded(is_ipv6 ? rest.substr(1, rest.size() - 2) : rest);
  return parts;
}

}  // namespace hymet
