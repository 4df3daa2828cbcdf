#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "app/parts.hpp"
#include "backends/sql/drivers.hpp"
#include "core/error.hpp"
#include "service/sources/pool.hpp"
#include "service/sources/pull.hpp"
#include "service/sources/sources.hpp"

namespace hymet {
namespace {

/// Gives a parser's complaint the file and line of its key.
template <class Parse>
auto checked(const ConfigSection& section, std::string_view key, Parse parse) {
  const std::string text = *section.text(key);
  try {
    return parse(text);
  } catch (const Error& error) {
    section.refuse(key, fmt::format("this {} cannot be used: {}", key, error.what()),
                   error.remedy());
  }
}

void check_sql(const ConfigSection& section, std::string_view key, SqlDialect dialect) {
  const SqlStatement statement =
      checked(section, key, [&](std::string_view sql) { return parse_statement(sql, dialect); });
  if (std::ranges::count(statement.markers, format_option.name) != 0) {
    section.refuse(key, "the parameter :format is hymet's own", "Give it another name.");
  }
  if (statement.reads_clock && !section.has("tz")) {
    section.refuse(key, fmt::format("this {} reads the clock, so its zone matters", key),
                   R"(Add the zone of the database's times, as in tz = "+08:00".)");
  }
}

std::shared_ptr<SqlPool> open_pool(const SourceConfig& source, const Limits& limits) {
  // Drivers count milliseconds in 31 bits.
  const auto seconds = [](std::uint64_t count) {
    return std::chrono::seconds(std::min<std::uint64_t>(count, 2'000'000));
  };
  const SqlSettings settings{
      parse_database_url(source.url), Zone::parse(source.tz.value_or("UTC")),
      seconds((source.connect_timeout + micros_per_second - 1) / micros_per_second),
      seconds(limits.sql_seconds)};
  constexpr std::array drivers{connect_postgresql, connect_mysql, connect_odbc};
  const auto connect = drivers.at(static_cast<std::size_t>(settings.url.dialect));
  return std::make_shared<SqlPool>([connect, settings] { return connect(settings); },
                                   source.connections, settings.query_timeout);
}

}  // namespace

SourceConfig read_source(const ConfigSection& section) {
  section.only({"url", "sql", "max_age", "version_sql", "tags", "tz", "connections",
                "connect_timeout", "pull"});
  section.require("url", R"("postgresql://reader@db/hydro")");
  section.require("sql", R"("select tm, rz from st_rsvr_r where stcd = :station")");
  const auto pull = section.section("pull");
  if (!pull) section.require("max_age", R"("60s")");
  const SqlDialect dialect = checked(section, "url", [](std::string_view text) {
    const DatabaseUrl url = parse_database_url(text);
    if (url.dialect == SqlDialect::mysql) check_mysql_options(url);
    return url.dialect;
  });
  if (section.has("tz")) checked(section, "tz", Zone::parse);
  check_sql(section, "sql", dialect);
  if (section.has("version_sql")) check_sql(section, "version_sql", dialect);
  if (section.duration("connect_timeout") == 0) {
    section.refuse("connect_timeout", "connect_timeout cannot be 0", R"(Give one such as "5s".)");
  }
  return {.name = section.name(),
          .url = *section.text("url"),
          .sql = *section.text("sql"),
          .version_sql = section.text("version_sql"),
          .max_age = section.duration("max_age").value_or(0),
          .tags = section.texts("tags"),
          .tz = section.text("tz"),
          .connections = section.count("connections").value_or(8),
          .connect_timeout = section.duration("connect_timeout").value_or(5 * micros_per_second),
          .pull = pull ? pull->options(standing_pull_options(), check_pull_options).entries()
                       : std::vector<Options::Entry>()};
}

std::shared_ptr<Sources> open_sources(const Store& store) {
  // Fifty sources on one database must not make fifty pools.
  std::map<std::tuple<std::string, std::optional<std::string>, std::size_t, Micros>,
           std::shared_ptr<SqlPool>>
      pools;
  std::vector<SqlSource> sources;
  for (const SourceConfig& source : store.config.sources) {
    auto& pool = pools[{source.url, source.tz, source.connections, source.connect_timeout}];
    if (!pool) pool = open_pool(source, store.config.limits);
    sources.emplace_back(store, source, parse_database_url(source.url).dialect, pool);
  }
  return std::make_shared<Sources>(std::move(sources));
}

}  // namespace hymet
