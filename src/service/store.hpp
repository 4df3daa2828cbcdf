#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "archive/pack_store.hpp"
#include "catalog/catalog.hpp"
#include "catalog/stations.hpp"
#include "core/time.hpp"
#include "observations/table.hpp"
#include "service/config.hpp"

namespace hymet {

class Cache;
class Index;
class Models;
class PackWriter;
class Sources;

/// A way to ask a server whether it is well.
struct ServiceProbe {
  std::string service;  ///< As in "HBase".
  std::string address;  ///< Without any password.
  /// Gives its state in a word or two, such as "active", or throws.
  std::function<std::string()> probe;
};

/// An open store: what the operations in this folder act on, and all that the command line and
/// HTTP know of the back ends. Safe to share between threads. Open one for each process.
struct Store {
  std::filesystem::path folder;
  /// For File::temporary(): private, and on the store's own disk.
  std::filesystem::path scratch;
  Config config;
  /// Differs for each copy of the store, so that one restored from a backup shares no cache keys.
  std::string identity;
  const Clock* clock = nullptr;

  // Later members may use earlier ones.
  std::unique_ptr<Catalog> catalog;
  std::unique_ptr<Stations> stations;
  std::unique_ptr<PackStore> packs;
  std::shared_ptr<PackWriter> pack_writer;
  std::unique_ptr<Table> table;
  /// Null in the embedded profile, whose tiles and ordered keys do the same job.
  std::shared_ptr<Index> index;
  /// The servers that the store depends on.
  std::vector<ServiceProbe> services;
  /// If set, it throws Fault::no_space while the store's disk is full.
  std::function<void()> require_room;
  std::shared_ptr<Cache> cache;
  std::shared_ptr<Sources> sources;
  std::shared_ptr<Models> models;
};

/// Whether opening may create a store. Reads never do, so a mistyped path is an error.
enum class Opening : std::uint8_t { existing, create };

}  // namespace hymet
