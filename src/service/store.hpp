#pragma once

#include <filesystem>
#include <memory>

#include "archive/pack_store.hpp"
#include "catalog/catalog.hpp"
#include "catalog/stations.hpp"
#include "core/time.hpp"
#include "observations/table.hpp"
#include "service/config.hpp"

namespace hymet {

class PackWriter;

/// An open store: what the operations in this folder act on, and all that the command line and
/// HTTP know of the back ends. Safe to share between threads. Open one for each process.
struct Store {
  std::filesystem::path folder;
  /// For File::temporary(): private, and on the store's own disk.
  std::filesystem::path scratch;
  Config config;
  const Clock* clock = nullptr;

  // Later members may use earlier ones.
  std::unique_ptr<Catalog> catalog;
  std::unique_ptr<Stations> stations;
  std::unique_ptr<PackStore> packs;
  std::shared_ptr<PackWriter> pack_writer;
  std::unique_ptr<Table> table;
};

/// Whether opening may create a store. Reads never do, so a mistyped path is an error.
enum class Opening : std::uint8_t { existing, create };

}  // namespace hymet
