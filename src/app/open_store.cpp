#include "app/open_store.hpp"

#include <fmt/core.h>

#include "backends/embedded/database.hpp"
#include "backends/embedded/lmdb_catalog.hpp"
#include "core/error.hpp"
#include "core/file.hpp"
#include "core/text.hpp"

namespace hymet {

std::unique_ptr<Store> open_store(const std::filesystem::path& folder, Opening opening,
                                  const Clock& clock) {
  if (opening == Opening::existing && !std::filesystem::exists(folder)) {
    throw Error(Fault::not_found,
                fmt::format("there is no store at {}", in_quotes(folder.native())),
                "Name one with --store or HYMET_STORE, or make one with 'hymet load', 'hymet files "
                "add' or 'hymet demo'.");
  }
  auto store = std::make_unique<Store>();
  store->folder = folder;
  store->scratch = folder / "scratch";
  store->clock = &clock;

  const auto database = std::make_shared<Database>(folder / "tables", clock);
  create_private_folder(store->scratch);
  store->catalog = std::make_unique<LmdbCatalog>(database);
  return store;
}

}  // namespace hymet
