#pragma once

// Each optional part's configuration and back end, defined in the file with its name.

#include <memory>

#include "app/config_section.hpp"
#include "cache/shared_cache.hpp"
#include "service/store.hpp"

namespace hymet {

ClusterConfig read_cluster(const ConfigSection& section);
/// Gives the store its catalogue, table, packs and index. Each connects only when it is first used.
void open_cluster(Store& store, const ClusterConfig& config);
void open_index(Store& store, const ClusterConfig& config);

RedisConfig read_redis(const ConfigSection& section);
/// Connects only when it is first used.
std::unique_ptr<SharedCache> open_redis(const RedisConfig& config);
ServiceProbe redis_probe(const RedisConfig& config);

SourceConfig read_source(const ConfigSection& section);
std::shared_ptr<Sources> open_sources(const Store& store);

ProxyConfig read_proxy(const ConfigSection& section);

ModelConfig read_model(const ConfigSection& section);
std::shared_ptr<Models> open_models(const Store& store);

}  // namespace hymet
