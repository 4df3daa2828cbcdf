// A store has no snapshot that spans its parts, so a backup takes them in the reverse of the order
// in which they are written. Whatever one part refers to is then in a part that was taken later:
// arrivals, then rows, then stations and file entries, then packs.

#include "service/backup/backup.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "archive/entries.hpp"
#include "core/checksum.hpp"
#include "service/arrival_records.hpp"
#include "service/backup/dataset_file.hpp"
#include "service/backup/frames.hpp"
#include "service/backup/lineage.hpp"
#include "service/backup/pack_copy.hpp"
#include "service/backup/survey.hpp"
#include "service/check.hpp"
#include "service/upkeep_turn.hpp"

namespace hymet {
namespace backup {
namespace {

Stamp stamp_of(const Store& store, Space space) {
  Stamp stamp;
  store.catalog->read(space, [&](const CatalogView& view) { stamp = view.stamp(); });
  return stamp;
}

/// Gives the store an id if it has none.
Lineage lineage_of(Store& store) {
  Lineage lineage;
  store.catalog->read(Space::tags, [&](const CatalogView& tags) { lineage = Lineage::read(tags); });
  if (!lineage.id.empty()) return lineage;
  lineage.id = random_bytes(Stamp::id_bytes);
  try {
    store.catalog->write(Space::tags, [&](CatalogEdit& tags) { lineage.write(tags); });
  } catch (const Error& error) {
    // A full disk must not prevent a backup. The next one to this folder will need --replace.
    if (error.fault() != Fault::no_space) throw;
  }
  return lineage;
}

/// Whether the store has lost commits that the backup has, as an older copy of its folder would.
bool is_behind(const Store& store, const Manifest& old) {
  for (const Space space : {Space::files, Space::stations}) {
    if (stamp_of(store, space).revision < old.spaces.at(space).stamp.revision) return true;
  }
  return std::ranges::any_of(store.table->datasets(), [&](const Dataset& dataset) {
    const auto saved = std::ranges::find(old.datasets, dataset.id,
                                         [](const SavedDataset& each) { return each.dataset.id; });
    if (saved == old.datasets.end()) return false;
    const Stamp& stamp = saved->dataset.stamp;
    const std::vector<Commit> own = store.table->log(dataset, stamp.revision - 1, stamp.revision);
    return own.empty() || own[0].stamp.id != stamp.id;
  });
}

void check_descent(const Store& store, const Lineage& lineage, const Folder& folder) {
  const Manifest& old = folder.manifest();
  if (lineage.restored_from == old.id) return;
  if (lineage.id == old.store_id && !is_behind(store, old)) return;
  throw Error(Fault::conflict,
              fmt::format("{} holds a backup of another store, or of writes that this one lacks",
                          folder.name()),
              "Name another folder, or add --replace to destroy that backup.");
}

/// A repair is logged with the loss itself, so this holds even if `check` was killed just after.
bool was_repaired_since(const Store& store, const Dataset& dataset, Revision seen) {
  for (; seen < dataset.stamp.revision; seen += log_page) {
    const std::vector<Commit> commits =
        store.table->log(dataset, seen, std::min(seen + log_page, dataset.stamp.revision));
    if (std::ranges::count(commits, "repair", &Commit::action) > 0) return true;
  }
  return false;
}

void check_nothing_lost(const Store& store, const Folder& folder) {
  const Manifest& old = folder.manifest();
  const auto has_lost_rows = [&](const Dataset& dataset) {
    const auto saved = std::ranges::find(
        old.datasets, dataset.name, [](const SavedDataset& each) { return each.dataset.name; });
    return saved != old.datasets.end() &&
           was_repaired_since(store, dataset, saved->dataset.stamp.revision);
  };
  if (!has_lost_data_since(store, old.spaces.at(Space::tags).stamp.time) &&
      std::ranges::none_of(store.table->datasets(), has_lost_rows))
    return;
  throw Error(Fault::conflict,
              fmt::format("a repair has lost data since the backup in {}, which may have the only "
                          "copy of it",
                          folder.name()),
              "Name another folder, or add --replace to destroy that backup.");
}

/// Whether a second store could use it without writing to this one's cluster or taking its inputs.
bool is_portable(const Config& config) { return !config.cluster && config.watch.folders.empty(); }

/// One backup in the making.
class Snapshot {
 public:
  Snapshot(const Store& store, const Folder& folder, std::string store_id, Progress& progress)
      : store_(store),
        folder_(folder),
        progress_(progress),
        manifest_{folder.manifest().generation + 1, random_bytes(Stamp::id_bytes),
                  std::move(store_id), store.clock->now()} {}

  Manifest take(bool is_full) {
    save_space(Space::arrivals);
    const std::vector<Dataset> datasets = pin_datasets_and_save_stations();
    for (const Space space : {Space::files, Space::tokens, Space::tags}) save_space(space);
    save_config();
    for (const Dataset& dataset : datasets) save_unless_dropped(dataset);
    PackCopy copy = save_packs(*store_.packs, needed_, folder_, manifest_.spaces[Space::files].file,
                               manifest_.generation, is_full, progress_);
    manifest_.packs = std::move(copy.packs);
    new_pack_bytes_ = copy.new_bytes;
    return std::move(manifest_);
  }

  std::uint64_t new_pack_bytes() const { return new_pack_bytes_; }

 private:
  std::string path_of(std::string_view name) const {
    return state_path(manifest_.generation, name);
  }

  void save_space(Space space) {
    FrameWriter out(folder_, path_of(fmt::format("space-{}", static_cast<int>(space))));
    SavedSpace& saved = manifest_.spaces[space];
    const std::string lease = arrival_key(ArrivalKind::lease, {});
    std::string records;
    store_.catalog->read(space, [&](const CatalogView& view) {
      saved.stamp = view.stamp();
      if (space == Space::files) manifest_.file_versions = file_totals(view).count;
      view.scan({}, {}, [&](std::string_view key, std::string_view value) {
        if (space == Space::arrivals && key.starts_with(lease)) return true;
        if (space == Space::files) note_needs(needed_, key, value);
        put_sized(records, key);
        put_sized(records, value);
        out.write_if_full(FrameKind::keys, records);
        return true;
      });
    });
    out.write(FrameKind::keys, records);
    saved.file = out.finish();
  }

  /// Takes both at one moment, unless the stations change without a pause. They are then later.
  std::vector<Dataset> pin_datasets_and_save_stations() {
    constexpr int most_tries = 4;
    for (int tries = 1;; ++tries) {
      const Stamp before = stamp_of(store_, Space::stations);
      std::vector<Dataset> datasets = store_.table->datasets();
      save_space(Space::stations);
      if (manifest_.spaces[Space::stations].stamp.id == before.id || tries == most_tries)
        return datasets;
    }
  }

  void save_config() {
    const std::filesystem::path path = store_.folder / "hymet.toml";
    if (!exists(path)) return;
    FileWriter out(folder_, {path_of("hymet.toml")});
    out.write(read_whole(path));
    manifest_.config = out.finish();
    manifest_.is_config_portable = is_portable(store_.config);
  }

  void save_unless_dropped(const Dataset& dataset) {
    try {
      const std::string path = path_of(fmt::format("dataset-{}", dataset.id));
      manifest_.datasets.push_back(
          {dataset, save_dataset(*store_.table, dataset, folder_, path, progress_)});
    } catch (const Error& error) {
      const std::vector<Dataset> now = store_.table->datasets();
      if (std::ranges::count(now, dataset.id, &Dataset::id) == 0) return;
      throw Error(error.fault(), fmt::format("cannot copy {}: {}", dataset.name, error.what()),
                  error.remedy());
    }
  }

  const Store& store_;
  const Folder& folder_;
  Progress& progress_;
  Manifest manifest_;
  NeededPacks needed_;
  std::uint64_t new_pack_bytes_ = 0;
};

void sweep_if_possible(const Folder& folder) noexcept {
  try {
    folder.sweep();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next backup does it
  }
}

}  // namespace
}  // namespace backup

Report back_up(Store& store, const std::filesystem::path& folder, const Options& options,
               Progress& progress) {
  backup::check_apart(folder, store.folder);
  const bool replaces = options.flag("replace");
  // The folder's lock comes before the turn, as in a restore.
  auto target = backup::Folder::for_writing(folder, replaces);
  const UpkeepTurn turn(store);
  const Lineage lineage = backup::lineage_of(store);
  if (!replaces && target.manifest().generation != 0) {
    backup::check_descent(store, lineage, target);
    backup::check_nothing_lost(store, target);
  }
  target.sweep();

  backup::Snapshot snapshot(store, target, lineage.id, progress);
  try {
    backup::Manifest manifest = snapshot.take(replaces || options.flag("full"));
    if (const auto faults = copied_damage(manifest); !faults.empty() && !options.flag("anyway")) {
      throw Error(Fault::damaged, "no backup was made:" + backup::listed(faults),
                  "Run 'hymet check', or add --anyway to copy the damage too.");
    }
    target.publish(std::move(manifest));
  } catch (...) {
    backup::sweep_if_possible(target);
    throw;
  }
  backup::sweep_if_possible(target);

  const backup::Manifest& made = target.manifest();
  const std::vector<std::string> faults = copied_damage(made);
  return {fmt::format("Backed up and verified {}.{}", describe(made), backup::listed(faults)),
          to_json(made)
              .count("new_pack_bytes", snapshot.new_pack_bytes())
              .texts("damaged", faults)
              .finish()};
}

}  // namespace hymet
