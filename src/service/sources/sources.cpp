#include "service/sources/sources.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/utf8.hpp"
#include "service/freshness.hpp"
#include "service/sources/pool.hpp"
#include "service/sources/spooled_rows.hpp"

namespace hymet {
namespace {

/// Digits and a dash, as in the code 2024070108-1, are not taken for a time with an offset.
std::optional<Micros> instant_of(std::string_view text) {
  const auto time = parse_time(text);
  if (!time || !time->offset || (is_digit(text[4]) && text.find('T') == std::string_view::npos)) {
    return std::nullopt;
  }
  return time->local - *time->offset;
}

/// Drivers' messages have several lines, and quote values that came from anywhere.
std::string one_line(std::string_view message) {
  std::string line;
  add_line(line, trimmed(message.substr(0, message.find('\n'))));
  return std::string(trimmed(line));
}

/// A column's name as SQL. Databases behind ODBC differ in their quotes, and MySQL would take the
/// standard's for a string's, so there a plain name goes without.
std::string sql_name(const std::string& name, SqlDialect dialect) {
  const auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || c == '_'; };
  if (dialect == SqlDialect::odbc && std::ranges::all_of(name, is_plain)) return "pulled." + name;
  const char quote = dialect == SqlDialect::mysql ? '`' : '"';
  std::string quoted = "pulled.";
  quoted += quote;
  for (const char c : name) quoted.append(c == quote ? 2 : 1, c);
  return quoted + quote;
}

}  // namespace

SqlSource::SqlSource(const Store& store, const SourceConfig& config, SqlDialect dialect,
                     std::shared_ptr<SqlPool> pool)
    : store_(store),
      config_(config),
      dialect_(dialect),
      pool_(std::move(pool)),
      query_(parse_statement(config.sql, dialect)),
      tags_(config.tags) {
  if (config.tz) zone_ = Zone::parse(*config.tz);
  if (config.version_sql) version_ = parse_statement(*config.version_sql, dialect);
  for (const SqlStatement& statement : {query_, version_.value_or(SqlStatement())}) {
    for (const std::string& name : statement.markers) {
      if (std::ranges::count(parameters_, name) == 0) parameters_.push_back(name);
    }
  }
  tags_.push_back(source_tag(config.name));
}

void SqlSource::check(const Options& values) const {
  const auto refuse = [&](std::string_view name, std::string_view fault, std::string remedy) {
    throw Error(Fault::usage, fmt::format("the parameter {} {}", in_quotes(name), fault),
                std::move(remedy));
  };
  for (const auto& [name, value] : values.entries()) {
    if (std::ranges::count(parameters_, name) == 0) {
      throw Error(Fault::usage, fmt::format("unknown parameter {}", in_quotes(name)),
                  parameters_.empty() ? "This source takes none." : suggest(name, parameters_));
    }
    if (values.all(name).size() > 1) refuse(name, "is given more than once", "Give it once.");
    if (!is_utf8(value) || value.find('\0') != std::string::npos) {
      refuse(name, fmt::format("is not text: {}", in_quotes(value)), "Send UTF-8 without NUL.");
    }
  }
  for (const std::string& name : parameters_) {
    if (values.has(name)) continue;
    refuse(name, "is needed",
           fmt::format("The source {} takes {}.", in_quotes(config_.name),
                       fmt::join(parameters_, ", ")));
  }
}

std::vector<SqlArgument> SqlSource::arguments_for(const SqlStatement& statement,
                                                  const Options& values) const {
  std::vector<SqlArgument> arguments;
  for (const std::string& name : statement.markers) {
    const std::string text = values.required(name);
    arguments.push_back({name, text, instant_of(text), zone_});
  }
  return arguments;
}

void SqlSource::read(const Options& values, const std::optional<LowerBound>& bound,
                     SqlSink& sink) const {
  std::string sql = query_.sql;
  std::vector<SqlArgument> arguments = arguments_for(query_, values);
  if (bound) {
    arguments.push_back({bound->column, bound->value, instant_of(bound->value), zone_});
    const bool is_numbered = dialect_ == SqlDialect::postgresql;
    sql = fmt::format("select * from ({}) pulled where {} >= {}", sql,
                      sql_name(bound->column, dialect_),
                      is_numbered ? fmt::format("${}", arguments.size()) : "?");
  }
  try {
    pool_->run(sql, arguments, sink);
  } catch (const SqlFailure& failure) {
    explain(failure, query_);
  }
}

Computed SqlSource::ask(const SqlStatement& statement, const Options& values, Format format) const {
  SpooledRows rows(store_, format, zone_);
  try {
    pool_->run(statement.sql, arguments_for(statement, values), rows);
  } catch (const SqlFailure& failure) {
    explain(failure, statement);
  }
  return rows.finish();
}

void SqlSource::explain(const SqlFailure& failure, const SqlStatement& statement) const {
  using Kind = SqlFailure::Kind;
  const auto error = [&](Fault fault, std::string_view what, std::string remedy) {
    return Error(fault,
                 fmt::format("the source {} {}: {}", in_quotes(config_.name), what,
                             one_line(failure.what())),
                 std::move(remedy));
  };
  if (failure.kind == Kind::unreachable) {
    throw error(Fault::unavailable, "cannot reach its database",
                "Check that the database is up, and the source's url in hymet.toml.");
  }
  if (failure.kind == Kind::too_slow) {
    throw error(Fault::unavailable,
                fmt::format("passed the limit sql_seconds, {}", store_.config.limits.sql_seconds),
                "Ask for less, or raise it under [limits] in hymet.toml.");
  }
  if (failure.kind == Kind::bad_value && !statement.markers.empty()) {
    throw error(Fault::usage, "cannot take a value",
                fmt::format("Check the values of {}.", fmt::join(parameters_, ", ")));
  }
  throw error(Fault::unavailable,
              fmt::format("cannot run its {}", &statement == &query_ ? "sql" : "version_sql"),
              "Correct the source in hymet.toml. It may only read.");
}

Computed SqlSource::run(const Options& values, Format format) const {
  check(values);
  return ask(query_, values, format);
}

Cacheable SqlSource::cacheable(const Options& values, Format format) const {
  check(values);
  KeyBuilder key = start_key(store_, "source");
  key.add(config_.name).add(config_.url).add(config_.sql).add(config_.version_sql.value_or(""));
  key.add(config_.tz.value_or("")).add(static_cast<std::int64_t>(format));
  for (const std::string& name : parameters_) key.add(values.required(name));
  add_tags(key, store_, tags_);
  if (version_ && config_.max_age != 0) {
    const Computed version = ask(*version_, values, Format::json);
    for (bool more = true; more;) {
      std::string piece;
      more = version.body->read(piece);
      key.add(digest_key(piece).bytes());
    }
  }
  // A version may miss a change, so max_age holds with one too.
  return {key.finish(), {.max_age = config_.max_age}, [this, values, format] {
            return ask(query_, values, format);
          }};
}

const SqlSource& Sources::require(std::string_view name) const {
  for (const SqlSource& source : sources_) {
    if (source.config().name == name) return source;
  }
  std::vector<std::string> names;
  for (const SqlSource& source : sources_) names.push_back(source.config().name);
  throw Error(Fault::not_found, fmt::format("there is no source {}", in_quotes(name)),
              names.empty() ? "Add one to hymet.toml as [source.NAME]." : suggest(name, names));
}

Reply Sources::list(Format format) const {
  Listing listing(format, {"name", "database", "parameters", "max_age", "tags"});
  for (const SqlSource& source : sources_) {
    const SourceConfig& config = source.config();
    listing.text(config.name)
        .text(dialect_name(source.dialect()))
        .text(fmt::to_string(fmt::join(source.parameters(), " ")))
        .text(config.max_age == 0 ? "0s" : format_duration(config.max_age))
        .text(fmt::to_string(fmt::join(config.tags, " ")));
  }
  return whole_reply(media_type(format), listing.whole());
}

}  // namespace hymet
