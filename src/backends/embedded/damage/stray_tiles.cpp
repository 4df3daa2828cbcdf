#include "backends/embedded/damage/stray_tiles.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "backends/embedded/damage/records.hpp"
#include "backends/embedded/unpublished.hpp"
#include "observations/ledger/head.hpp"

namespace hymet {
namespace {

template <class Visit>
void for_each(const Transaction& transaction, Shelf shelf, Visit visit) {
  Cursor cursor(transaction, shelf, {});
  for (bool found = cursor.first(); found; found = cursor.next()) visit(cursor);
}

struct Strays {
  std::map<TileLock::Slot, std::uint64_t> unpublished;
  std::vector<std::string> tiles;
  std::set<std::uint32_t> datasets;  ///< Those that have a definition and no head.
};

Strays find_strays(const Transaction& transaction) {
  Strays strays;
  std::set<std::uint32_t> ids;
  for_each(transaction, Shelf::datasets, [&](const Cursor& head) {
    ids.insert(parse_head(head.key(), head.sealed_value()).dataset.id);
  });
  for_each(transaction, Shelf::definitions, [&](const Cursor& definition) {
    const auto id = ByteReader(definition.key()).ordered<std::uint32_t>();
    if (!ids.contains(id)) strays.datasets.insert(id);
  });
  std::set<std::string> named;
  for_each(transaction, Shelf::unpublished, [&](const Cursor& waiting) {
    ByteReader in(waiting.key());
    ++strays.unpublished[in.ordered<TileLock::Slot>()];
    named.emplace(in.rest());
  });
  for_each(transaction, Shelf::directory,
           [&](const Cursor& entry) { named.insert(ordered_key(entry_at(entry).blob)); });
  for_each(transaction, Shelf::tiles, [&](const Cursor& tile) {
    if (!named.contains(std::string(tile.key()))) strays.tiles.emplace_back(tile.key());
  });
  return strays;
}

}  // namespace

void inspect_stray_tiles(Database& database, Inspection& inspection) {
  const Strays strays = find_strays(database.read());
  for (const std::uint32_t id : strays.datasets) {
    inspection.report({.what = fmt::format("dataset number {} has lost its name and head", id),
                       .remedy = std::string(restore_backup)});
  }
  for (const auto& [slot, count] : strays.unpublished) {
    const std::optional<TileLock> lock = TileLock::try_take(database.folder(), slot);
    if (!lock || !Cursor(database.read(), Shelf::unpublished, ordered_key(slot)).first()) continue;
    if (inspection.repairs()) [[maybe_unused]]
      const UnpublishedTiles frees_them(database, *lock);
    inspection.report_mendable(
        {Verdict::leftover, counted(count, "tile") + " of a load that did not finish"});
  }
  if (strays.tiles.empty()) return;
  for (const std::string& key : strays.tiles) {
    if (!inspection.repairs()) break;
    set_aside(database, "tile",
              {key, std::string(database.read().get(Shelf::tiles, key).value_or(""))});
    database.write([&](Transaction& transaction) { transaction.erase(Shelf::tiles, key); });
  }
  inspection.report_mendable(
      {Verdict::leftover, counted(strays.tiles.size(), "tile") + " of no dataset"});
}

}  // namespace hymet
