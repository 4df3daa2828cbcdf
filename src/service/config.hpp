#pragma once

#include <optional>
#include <string>
#include <vector>

#include "archive/rule.hpp"
#include "cache/config.hpp"
#include "core/error.hpp"
#include "core/limits.hpp"
#include "service/cluster_config.hpp"
#include "service/models/config.hpp"
#include "service/proxy/config.hpp"
#include "service/redis_config.hpp"
#include "service/sources/config.hpp"
#include "service/watch/config.hpp"

namespace hymet {

/// Everything that a store's hymet.toml can say.
struct Config {
  std::vector<Rule> rules;
  Limits limits;
  /// Names that a server answers to, besides its own addresses.
  std::vector<std::string> hosts;
  std::optional<ClusterConfig> cluster;
  WatchConfig watch;
  CacheConfig cache;
  std::optional<RedisConfig> redis;
  std::vector<SourceConfig> sources;
  std::vector<ProxyConfig> proxies;
  std::vector<ModelConfig> models;
  /// Set if a part of the four above needs an environment variable that is not set. That part is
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
