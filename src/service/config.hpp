#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "archive/rule.hpp"
#include "cache/config.hpp"
#include "core/error.hpp"
#include "core/limits.hpp"
#include "core/time.hpp"
#include "service/cluster_config.hpp"
#include "service/models/config.hpp"
#include "service/proxy/config.hpp"
#include "service/redis_config.hpp"
#include "service/sources/config.hpp"
#include "service/watch/config.hpp"

namespace hymet {

/// The `[console]` section.
struct ConsoleConfig {
  /// A tile server's URL, with `{z}`, `{x}` and `{y}`. If empty, the map shows only coastlines.
  std::string tiles;
  /// Plain text that credits the tiles.
  std::string attribution;
};

/// The `[music]` section.
struct MusicConfig {
  /// Passwords by user. MUSIC signs with them, so they cannot be kept hashed.
  std::map<std::string, std::string> users;
  /// What a `dataCode` stands for: a dataset's name or code, or the code of files.
  std::map<std::string, std::string> codes;
  /// How long a link to a file works.
  Micros link_life = 3600 * micros_per_second;
  /// How far a signature's timestamp may be from this machine's clock.
  Micros clock_skew = 900 * micros_per_second;
};

/// PEM files, with which a server speaks TLS.
struct TlsConfig {
  std::string certificate;  ///< With its chain.
  std::string key;
};

/// Everything that a store's hymet.toml can say.
struct Config {
  std::vector<Rule> rules;
  Limits limits;
  /// Names that a server answers to, besides its own addresses.
  std::vector<std::string> hosts;
  /// Where a server notes each request: a file, `-` for standard error, or empty for nowhere.
  std::string request_log;
  std::optional<TlsConfig> tls;
  ConsoleConfig console;
  std::optional<ClusterConfig> cluster;
  WatchConfig watch;
  CacheConfig cache;
  std::optional<RedisConfig> redis;
  std::vector<SourceConfig> sources;
  std::vector<ProxyConfig> proxies;
  std::vector<ModelConfig> models;
  MusicConfig music;
  /// Set if a part of the five above needs an environment variable that is not set. That part is
  /// left out, so that a job which only loads or invalidates needs no database's password.
  std::optional<Error> unset_variable;
  /// The tags of parts that were left out.
  std::vector<std::string> other_tags;

  /// For commands that use those parts.
  void require_whole() const {
    if (unset_variable) throw Error(*unset_variable);
  }
};

}  // namespace hymet
