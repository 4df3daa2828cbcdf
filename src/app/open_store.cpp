#include "app/open_store.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "app/config.hpp"
#include "app/parts.hpp"
#include "archive/pack_inspection.hpp"
#include "archive/pack_writer.hpp"
#include "backends/embedded/damage/table_file.hpp"
#include "backends/embedded/database.hpp"
#include "backends/embedded/entry_folder.hpp"
#include "backends/embedded/environment.hpp"
#include "backends/embedded/lmdb_catalog.hpp"
#include "backends/embedded/lmdb_table.hpp"
#include "backends/embedded/pack_folder.hpp"
#include "cache/cache.hpp"
#include "core/error.hpp"
#include "core/room.hpp"
#include "core/text.hpp"

namespace hymet {
namespace {

namespace fs = std::filesystem;

bool has_tables(const fs::path& folder) {
  std::error_code absent;
  const std::uintmax_t size = file_size(folder / "tables" / "data.mdb", absent);
  return absent ? absent != std::errc::no_such_file_or_directory : size > 0;
}

/// A store is made in the order packs/, tables/, scratch/, and then gets its packs.
bool has_lost_tables(const fs::path& folder) {
  std::error_code absent;
  if (has_tables(folder) || !is_directory(folder / "packs", absent)) return false;
  const bool was_whole =
      exists(folder / "scratch", absent) ||
      std::ranges::any_of(fs::recursive_directory_iterator(folder / "packs", absent),
                          [](const auto& entry) { return entry.path().extension() == ".avro"; });
  return was_whole && !has_tables(folder);  // Another process may have made them meanwhile.
}

constexpr std::string_view lost_tables = "the store's tables/data.mdb is gone";
constexpr std::string_view lost_tables_remedy =
    "Move the store's folder aside, and restore a backup in its place. Without one, 'hymet "
    "reindex' brings back the files, and nothing else.";

/// Throws, with nothing changed, unless the folder is a store or may become one.
void require_store(const fs::path& folder, Opening opening) {
  if (has_tables(folder)) return;
  if (is_regular_file(folder / "hymet-backup")) {
    throw Error(Fault::conflict,
                fmt::format("{} is a backup, and not a store", in_quotes(folder.native())),
                "Make a store from it with 'hymet restore', or check it with 'hymet backup "
                "--verify'.");
  }
  if (opening == Opening::create || exists(symlink_status(folder / "hymet.toml"))) return;
  // An empty packs/ is a store whose making was cut off.
  if (is_directory(folder / "packs") && is_empty(folder / "packs")) return;
  if (has_lost_tables(folder) || has_tables(folder)) return;
  throw Error(Fault::not_found, fmt::format("there is no store at {}", in_quotes(folder.native())),
              "Name one with --store or HYMET_STORE, or make one with 'hymet load', 'hymet files "
              "add' or 'hymet demo'.");
}

/// A folder that was made ready for a store becomes as private as one that hymet makes. The top of
/// a shared disk may refuse this.
void make_private_if_unused(const fs::path& folder) {
  std::error_code ignored;
  const auto is_use = [](const fs::directory_entry& entry) {
    return entry.path().filename() != "hymet.toml" && entry.path().filename() != "lost+found";
  };
  if (std::ranges::any_of(fs::directory_iterator(folder, ignored), is_use) || ignored) return;
  permissions(folder, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove,
              ignored);
}

void open_embedded(Store& store) {
  if (has_lost_tables(store.folder)) {
    throw Error(Fault::damaged, std::string(lost_tables), std::string(lost_tables_remedy));
  }
  explain_crashes();
  // First, so that the syncs of new tables cover this folder's name too.
  store.packs = std::make_unique<PackFolder>(store.folder / "packs");
  const auto database = std::make_shared<Database>(store.folder / "tables", *store.clock);
  store.catalog = std::make_unique<LmdbCatalog>(database);
  store.table = std::make_unique<LmdbTable>(database);
  store.identity = database->identity();
  const auto data = std::make_shared<File>(File::open(database->folder() / "data.mdb", O_PATH));
  store.require_room = [data, folder = database->folder()] {
    require_linked(data->descriptor());
    require_room(folder);
  };
}

}  // namespace

void inspect_folder(const std::filesystem::path& folder, Inspection& inspection) {
  require_store(folder, Opening::existing);
  if (!has_lost_tables(folder)) return inspect_table_file(folder / "tables", inspection);
  Finding finding{.what = std::string(lost_tables), .remedy = std::string(lost_tables_remedy)};
  if (inspection.mending() != Mending::nothing) {
    refuse_newer_packs(PackFolder(folder / "packs"));
    const Database empty(folder / "tables", Clock::system());
    finding.verdict = Verdict::mended;
    finding.remedy = "New tables hold the files alone. Load any datasets and stations again.";
  }
  inspection.report(finding);
}

std::unique_ptr<Store> open_store(const std::filesystem::path& folder, Opening opening,
                                  const Clock& clock) {
  require_store(folder, opening);
  auto store = std::make_unique<Store>();
  store->folder = folder;
  store->scratch = folder / "scratch";
  store->config = read_config(folder / "hymet.toml");
  store->clock = &clock;
  if (opening == Opening::create) make_private_if_unused(folder);

  const Config& config = store->config;
  if (config.cluster) {
    open_cluster(*store, *config.cluster);
  } else {
    open_embedded(*store);
  }
  mkdir(store->scratch.c_str(), 0700);  // It needs no sync, and reads can do without it.
  store->stations = std::make_unique<Stations>(*store->catalog);
  store->pack_writer = std::make_shared<PackWriter>(*store->catalog, *store->packs);
  if (!config.cluster) store->pack_writer->set_disk(folder / "packs");
  store->cache = std::make_shared<Cache>(
      config.cache, clock, config.redis ? open_redis(*config.redis) : nullptr,
      std::make_unique<EntryFolder>(folder / "results", config.cache.disk_bytes));
  if (config.redis) store->services.push_back(redis_probe(*config.redis));
  store->sources = open_sources(*store);
  store->models = open_models(*store);
  return store;
}

}  // namespace hymet
