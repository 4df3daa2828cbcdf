#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "catalog/restore_gate.hpp"
#include "catalog/space_copy.hpp"
#include "core/checksum.hpp"
#include "service/arrival_records.hpp"
#include "service/backup/backup.hpp"
#include "service/backup/dataset_file.hpp"
#include "service/backup/frames.hpp"
#include "service/backup/lineage.hpp"
#include "service/backup/pack_copy.hpp"
#include "service/backup/survey.hpp"
#include "service/upkeep_turn.hpp"

namespace hymet {
namespace backup {
namespace {

/// The ids that datasets have in the new store, by those that they had.
using NewIds = std::map<std::uint32_t, std::uint32_t>;

class SpaceFile final : public SpaceCopy {
 public:
  SpaceFile(const Folder& folder, Space space)
      : stamp_(folder.manifest().spaces.at(space).stamp),
        frames_(folder, folder.manifest().spaces.at(space).file, FrameKind::keys) {
    // Every cached read of a dataset has the stations' id in its key.
    stamp_.id = random_bytes(Stamp::id_bytes);
  }

  const Stamp& stamp() const override { return stamp_; }
  const FrameReader& frames() const { return frames_; }
  void read(const std::function<void(std::string_view, std::string_view)>& visit) const override {
    frames_.for_each([&](ByteReader in) {
      while (!in.empty()) {
        const std::string_view key = in.sized();
        visit(key, in.sized());
      }
    });
  }

 private:
  Stamp stamp_;
  FrameReader frames_;
};

RestoreGate& admitted_gate(Store& store) {
  auto& gate = dynamic_cast<RestoreGate&>(*store.catalog);
  gate.admit();
  return gate;
}

/// What the store holds that a restore would have to mix with the backup; empty if nothing.
std::string_view contents_of(const Store& store) {
  std::string_view found;
  if (!store.table->datasets().empty()) return "datasets";
  for (const auto& [space, name] :
       {std::pair(Space::stations, "stations"), std::pair(Space::files, "files")}) {
    Revision revision = 0;
    store.catalog->read(space, [&](const CatalogView& view) { revision = view.stamp().revision; });
    if (revision != 0) return name;
  }
  store.catalog->read(Space::tokens, [&](const CatalogView& view) {
    view.scan({}, {}, [&](std::string_view /*key*/, std::string_view /*value*/) {
      found = "tokens";
      return false;
    });
  });
  store.packs->list([&](const ListedPack& /*pack*/) { found = "packs"; });
  return found;
}

[[noreturn]] void throw_in_use(const Store& store, std::string_view contents) {
  throw Error(Fault::conflict,
              fmt::format("the store {} holds {}, and a restore needs an empty one",
                          in_quotes(store.folder.native()), contents),
              store.config.cluster ? "Give another `name` under [cluster] in its hymet.toml."
                                   : "Name a new folder with --store.");
}

void check_empty_or_unfinished(const Store& store, const RestoreGate& gate) {
  if (gate.is_shut()) return;
  if (const auto contents = contents_of(store); !contents.empty()) throw_in_use(store, contents);
}

Micros latest_time(const Manifest& manifest) {
  Micros latest = 0;
  for (const auto& [space, saved] : manifest.spaces) latest = std::max(latest, saved.stamp.time);
  for (const auto& [dataset, file] : manifest.datasets)
    latest = std::max(latest, dataset.stamp.time);
  return latest;
}

void shut_gate(const Store& store, RestoreGate& gate, const Manifest& manifest) {
  const bool was_shut = gate.is_shut();
  check_empty_or_unfinished(store, gate);
  gate.shut(latest_time(manifest));
  // A write may have got in between.
  if (const auto contents = was_shut ? "" : contents_of(store); !contents.empty()) {
    gate.open();
    throw_in_use(store, contents);
  }
}

/// Erases all but the leases, one of which may be this job's own.
void clear_space(Catalog& catalog, Space space) {
  constexpr std::size_t page = 8192;
  const std::string lease = arrival_key(ArrivalKind::lease, {});
  std::vector<std::string> keys;
  do {  // NOLINT(cppcoreguidelines-avoid-do-while)
    const std::string from = keys.empty() ? "" : keys.back();
    catalog.write(space, [&](CatalogEdit& edit) {
      keys.clear();
      edit.scan({}, from, [&](std::string_view key, std::string_view /*value*/) {
        if (space != Space::arrivals || !key.starts_with(lease)) keys.emplace_back(key);
        return keys.size() < page;
      });
      for (const std::string& key : keys) edit.erase(key);
    });
  } while (keys.size() == page);
}

/// Removes the datasets and packs of a restore that was cut off.
void start_afresh(Store& store) {
  for (const Dataset& dataset : store.table->datasets()) store.table->drop(dataset);
  std::vector<std::string> packs;
  store.packs->list([&](const ListedPack& pack) { packs.push_back(pack.path); });
  for (const std::string& path : packs) store.packs->remove(path);
}

/// A pull's keys have its dataset's id. Gives nothing if the backup lacks that dataset.
std::optional<std::string> renumbered(std::string_view key, const NewIds& ids) {
  constexpr std::size_t id_start = 17;
  if (!key.starts_with(static_cast<char>(ArrivalKind::pulled))) return std::string(key);
  ByteReader in(key);
  std::string changed(in.bytes(id_start));
  const auto found = ids.find(in.ordered<std::uint32_t>());
  if (found == ids.end()) return std::nullopt;
  put_ordered(changed, found->second);
  return changed.append(in.rest());
}

/// For the spaces whose revisions nobody sees.
void rewrite_space(Catalog& catalog, const Folder& folder, Space space, const NewIds& ids) {
  clear_space(catalog, space);
  SpaceFile(folder, space).frames().for_each([&](ByteReader frame) {
    catalog.write(space, [&](CatalogEdit& edit) {
      for (ByteReader in = frame; !in.empty();) {
        const std::string_view key = in.sized();
        const std::string_view value = in.sized();
        const auto own = space == Space::arrivals ? renumbered(key, ids) : std::string(key);
        if (own) edit.put(*own, value);
      }
    });
  });
}

/// Returns the name that the backup's hymet.toml was given, if it has one.
std::string restore_config(const Store& store, const Folder& folder) {
  const Manifest& manifest = folder.manifest();
  if (manifest.config.path.empty()) return {};
  std::string text;
  folder.read(manifest.config, [&](std::string_view bytes) { text += bytes; });
  const std::filesystem::path own = store.folder / "hymet.toml";
  if (exists(own) && read_whole(own) == text) return own.filename();
  const bool is_used = manifest.is_config_portable && !exists(symlink_status(own));
  const std::string name = is_used ? "hymet.toml" : "hymet.toml.restored";
  const std::filesystem::path partial = store.folder / "hymet.toml.partial";
  const File file = File::open(partial, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
  file.write(text);
  file.sync();
  rename(partial, store.folder / name);
  sync_folder(store.folder);
  return name;
}

void restore_data(Store& store, const Folder& folder, bool takes_damage, Progress& progress) {
  const Manifest& manifest = folder.manifest();
  start_afresh(store);
  // Stations come first, since a cluster's rows carry copies of them.
  for (const Space space : {Space::stations, Space::files}) {
    SpaceFile copy(folder, space);
    store.catalog->restore(space, copy);
  }
  restore_packs(*store.packs, folder, takes_damage, progress);
  NewIds ids;
  for (const SavedDataset& saved : manifest.datasets)
    ids[saved.dataset.id] = restore_dataset(*store.table, saved, folder, store.scratch, progress);
  for (const Space space : {Space::tokens, Space::tags, Space::arrivals})
    rewrite_space(*store.catalog, folder, space, ids);
  const Lineage lineage{random_bytes(Stamp::id_bytes), manifest.id};
  store.catalog->write(Space::tags, [&](CatalogEdit& tags) { lineage.write(tags); });
}

}  // namespace
}  // namespace backup

Report restore(const std::filesystem::path& folder, const std::filesystem::path& store_folder,
               const std::function<Store&()>& open_store, const Options& options,
               Progress& progress) {
  backup::check_apart(folder, store_folder);
  const auto source = backup::Folder::for_reading(folder);
  const backup::Manifest& manifest = source.manifest();
  if (exists(store_folder))
    backup::check_empty_or_unfinished(open_store(), backup::admitted_gate(open_store()));
  const bool takes_damage = options.flag("anyway");
  auto [fatal, faults] = find_damage(source, progress);
  if (!fatal.empty() || (!faults.empty() && !takes_damage)) {
    throw Error(Fault::damaged,
                "nothing was restored:" + backup::listed(fatal) + backup::listed(faults),
                fatal.empty() ? "Add --anyway to restore all that can be read."
                              : "Restore another backup.");
  }

  Store& store = open_store();
  RestoreGate& gate = backup::admitted_gate(store);
  const UpkeepTurn turn(store);
  backup::shut_gate(store, gate, manifest);
  backup::restore_data(store, source, takes_damage, progress);
  const std::string config = backup::restore_config(store, source);
  gate.open();

  for (std::string& fault : copied_damage(manifest)) faults.push_back(std::move(fault));
  std::string text = fmt::format("Restored {}.{}", describe(manifest), backup::listed(faults));
  if (config.ends_with(".restored")) {
    text += "\nIts configuration is not in use: take what you need from hymet.toml.restored.";
  }
  return {text, to_json(manifest).text("config", config).texts("damaged", faults).finish()};
}

}  // namespace hymet
