#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cache/cache.hpp"
#include "formats/listing.hpp"
#include "service/reply.hpp"
#include "service/sources/connection.hpp"
#include "service/sources/statement.hpp"
#include "service/store.hpp"

namespace hymet {

class SqlPool;

/// One `[source.NAME]`. Safe to share between threads.
class SqlSource {
 public:
  /// `store` and `config` must outlive it.
  SqlSource(const Store& store, const SourceConfig& config, SqlDialect dialect,
            std::shared_ptr<SqlPool> pool);

  const SourceConfig& config() const { return config_; }
  SqlDialect dialect() const { return dialect_; }
  const std::optional<Zone>& zone() const { return zone_; }
  /// Those of `sql` and then of `version_sql`, each once.
  const std::vector<std::string>& parameters() const { return parameters_; }

  /// Asks the database. `values` must hold each parameter once, and nothing else.
  Computed run(const Options& values, Format format) const;
  /// The same for the cache to call. It runs `version_sql` now, since that is part of the key.
  Cacheable cacheable(const Options& values, Format format) const;

  /// Only the rows whose `column` is at least `value`.
  struct LowerBound {
    std::string column;
    std::string value;
  };
  /// Asks the database, and hands over the rows as they come.
  void read(const Options& values, const std::optional<LowerBound>& bound, SqlSink& sink) const;
  /// Throws what those three would for these values.
  void check(const Options& values) const;

 private:
  std::vector<SqlArgument> arguments_for(const SqlStatement& statement,
                                         const Options& values) const;
  Computed ask(const SqlStatement& statement, const Options& values, Format format) const;
  [[noreturn]] void explain(const SqlFailure& failure, const SqlStatement& statement) const;

  const Store& store_;
  const SourceConfig& config_;
  SqlDialect dialect_;
  std::shared_ptr<SqlPool> pool_;
  std::optional<Zone> zone_;
  SqlStatement query_;
  std::optional<SqlStatement> version_;
  std::vector<std::string> parameters_;
  std::vector<std::string> tags_;
};

class Sources {
 public:
  explicit Sources(std::vector<SqlSource> sources) : sources_(std::move(sources)) {}

  /// Throws Fault::not_found, suggesting the nearest name.
  const SqlSource& require(std::string_view name) const;
  /// It shows neither URLs nor SQL, which may hold secrets.
  Reply list(Format format) const;

 private:
  std::vector<SqlSource> sources_;
};

}  // namespace hymet
