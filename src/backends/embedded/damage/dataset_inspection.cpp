#include "backends/embedded/damage/dataset_inspection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "backends/embedded/damage/records.hpp"
#include "backends/embedded/damage/stray_tiles.hpp"
#include "backends/embedded/damage/tile_salvage.hpp"
#include "backends/embedded/tile_lock.hpp"
#include "backends/embedded/tiles/tile_writer.hpp"
#include "core/checksum.hpp"
#include "core/parallel.hpp"
#include "observations/ledger/inspection.hpp"

namespace hymet {
namespace {

/// The part of a key of the directory or the tail that follows the dataset's id.
struct Place {
  BlockNumber block = 0;
  TimeRange times;
  std::set<StationNumber> stations;
};

std::set<StationNumber> stations_of(BlockNumber block) {
  std::set<StationNumber> stations;
  for (StationNumber place = 0; place < block_stations; ++place)
    stations.insert(block * block_stations + place);
  return stations;
}

Place place_of(Shelf shelf, std::string_view key) {
  Place place;
  damage_in([&] {
    ByteReader in(key);
    in.ordered<std::uint32_t>();
    place.block = in.ordered<BlockNumber>();
    place.stations = stations_of(place.block);
    place.times.first = Time::from_key(in.ordered<std::int64_t>());
    if (shelf != Shelf::tail) return;
    place.times.last = place.times.first;
    place.stations = {in.ordered<StationNumber>()};
  });
  return place;
}

class DatasetInspector {
 public:
  DatasetInspector(const Table& table, Database& database, const Heads& heads, Dataset dataset,
                   Inspection& inspection)
      : table_(table),
        database_(database),
        heads_(heads),
        dataset_(std::move(dataset)),
        inspection_(inspection) {}

  /// Returns whether its directory can be read.
  bool run() {
    const auto lose_entry = [](Transaction&, std::string_view, Finding& finding) {
      finding.verdict = Verdict::lost;
    };
    if (sweep(Shelf::log, "an entry of its log", lose_entry)) {
      if (inspection_.repairs()) fill_log();
      inspect_log(table_, dataset_, inspection_);
    }
    sweep(Shelf::sources, "a note of a loaded file",
          [](auto&&... /*loading it again is harmless*/) {});
    sweep(Shelf::touches, "a note for the cache",
          [this](Transaction& transaction, auto key, auto&) {
            std::string stamp;
            put_stamp(stamp, newest_head(transaction).dataset.stamp);
            transaction.put_sealed(Shelf::touches, key, std::move(stamp));
          });
    sweep(Shelf::tail_sizes, "a count of recent rows", [](auto&&... /*counted below*/) {});
    const bool has_tail = sweep(Shelf::tail, "a recent row", lose_rows(Shelf::tail));
    const bool has_directory =
        sweep(Shelf::directory, "the note of a tile", lose_rows(Shelf::directory));
    if (has_tail) check_tail_sizes();
    if (has_directory && check_tiles() && has_tail) count_rows();
    return has_directory;
  }

 private:
  using DoWithout = decltype(ShelfCare::do_without);

  /// Fault::not_found if the dataset has been renamed or dropped.
  Head newest_head(const Transaction& transaction) const {
    std::optional<Head> head = heads_.find(transaction, dataset_.name);
    if (!head || head->dataset.id != dataset_.id) throw_renamed_or_dropped(dataset_);
    return std::move(*head);
  }

  bool sweep(Shelf shelf, std::string_view noun, DoWithout do_without = {}) {
    const auto describe = [&](std::string_view key) {
      const bool has_place = shelf == Shelf::tail || shelf == Shelf::directory;
      const Place place = has_place ? place_of(shelf, key) : Place{0, TimeRange::none()};
      Finding finding = about_rows(dataset_, place.stations, place.times);
      finding.what += fmt::format(": {}", noun);
      return finding;
    };
    return inspect_shelf(database_,
                         {shelf, ordered_key(dataset_.id), describe, std::move(do_without)},
                         inspection_.repairs(), inspection_);
  }

  void note_loss(Transaction& transaction, TimeRange times, Finding& finding) {
    LmdbLedgerEdit ledger(transaction, heads_, dataset_.id);
    commit_repair(ledger, newest_head(transaction), times);
    finding.verdict = Verdict::lost;
    finding.remedy = how_to_reload(ledger, dataset_, times);
    has_lost_ = true;
  }

  DoWithout lose_rows(Shelf shelf) {
    return [this, shelf](Transaction& transaction, std::string_view key, Finding& finding) {
      note_loss(transaction, place_of(shelf, key).times, finding);
    };
  }

  /// Gives each revision that has lost its log entry a blank one, since a backup needs them all.
  void fill_log() {
    Stamp before;
    while (before.revision < dataset_.stamp.revision) {
      const Revision last = std::min(before.revision + log_page, dataset_.stamp.revision);
      for (const Commit& commit : table_.log(dataset_, before.revision, last)) {
        while (before.revision + 1 < commit.stamp.revision) before = put_blank_entry(before);
        before = commit.stamp;
      }
      while (before.revision < last) before = put_blank_entry(before);
    }
  }

  Stamp put_blank_entry(const Stamp& before) {
    Commit blank{.action = "lost"};
    blank.stamp = {before.revision + 1, random_bytes(Stamp::id_bytes), before.time + 1};
    if (blank.stamp.revision == dataset_.stamp.revision) blank.stamp = dataset_.stamp;
    blank.touched = dataset_.span;
    database_.write([&](Transaction& transaction) {
      LmdbLedgerEdit(transaction, heads_, newest_head(transaction).dataset.id)
          .put(Page::log, ordered_key(blank.stamp.revision), serialize(blank));
    });
    inspection_.report(
        {.verdict = Verdict::lost,
         .what = fmt::format(
             "dataset {}: its log no longer says who wrote revision {}, when, or from what",
             dataset_.name, blank.stamp.revision),
         .remedy = "Its values are intact. Only a backup has the entry.",
         .dataset = dataset_.name});
    return blank.stamp;
  }

  void check_tail_sizes() {
    for (BlockNumber number = 0; number * block_stations < dataset_.stations->size(); ++number) {
      const std::string key = Block{dataset_.id, number}.key();
      // The right value, if that is not what is stored.
      const auto correction = [&](const Transaction& transaction) {
        std::uint64_t rows = 0;
        Cursor cursor(transaction, Shelf::tail, key);
        for (bool found = cursor.first(); found; found = cursor.next())
          rows += ByteReader(cursor.sealed_value()).varint();
        const auto stored = transaction.get_sealed(Shelf::tail_sizes, key);
        std::string value;
        if (rows != (stored ? ByteReader(*stored).varint() : 0)) put_varint(value, rows);
        return value;
      };
      bool is_wrong = false;
      damage_in([&] { is_wrong = !correction(database_.read()).empty(); });
      if (!is_wrong) continue;
      if (inspection_.repairs()) {
        database_.write([&](Transaction& transaction) {
          if (const std::string value = correction(transaction); !value.empty())
            transaction.put_sealed(Shelf::tail_sizes, key, value);
        });
      }
      Finding finding = about_rows(dataset_, stations_of(number), TimeRange::none());
      finding.what += ": the count of recent rows is wrong";
      inspection_.report_mendable(finding);
    }
  }

  /// Returns whether they are all sound by then.
  bool check_tiles() {
    std::vector<std::pair<Block, Time>> tiles;
    for (BlockNumber number = 0; number * block_stations < dataset_.stations->size(); ++number) {
      const Transaction transaction = database_.read();
      TileCursor cursor(transaction, {dataset_.id, number}, {});
      while (const auto tile = cursor.next())
        tiles.push_back({{dataset_.id, number}, tile->span.first});
    }
    inspection_.progress().begin("Checking " + dataset_.name, tiles.size());
    std::vector<char> is_damaged(tiles.size());
    parallel_for(tiles.size(), [&](std::size_t i) {
      const Transaction transaction = database_.read();
      is_damaged[i] = damaged_tile(transaction, tiles[i].first, tiles[i].second) ? 1 : 0;
      inspection_.progress().advance(1);
    });
    for (std::size_t i = 0; i < tiles.size(); ++i) {
      if (is_damaged[i] != 0) treat_tile(tiles[i].first, tiles[i].second);
    }
    return inspection_.repairs() || std::ranges::count(is_damaged, 1) == 0;
  }

  std::vector<ColumnId> columns(const Transaction& transaction) const {
    return all_columns(*newest_head(transaction).dataset.definition);
  }

  /// The tile that has this time by now, if it is damaged.
  std::optional<TileEntry> damaged_tile(const Transaction& transaction, Block block,
                                        Time time) const {
    const std::optional<TileEntry> tile = TileCursor(transaction, block, {time, time}).next();
    const auto verify = [&] {
      verify_tile(get_blob(transaction, tile->blob), *tile, columns(transaction));
    };
    return tile && damage_in(verify) ? tile : std::nullopt;
  }

  void treat_tile(Block block, Time time) {
    std::optional<TileLock> lock;
    if (inspection_.repairs())
      lock = TileLock::wait_for(database_.folder(), TileLock::slot_of(dataset_.name));
    std::optional<TileEntry> tile;
    Record stored;
    std::vector<ColumnId> all;
    {
      const Transaction transaction = database_.read();
      tile = damaged_tile(transaction, block, time);
      if (!tile) return;
      stored.key = ordered_key(tile->blob);
      stored.value = transaction.get(Shelf::tiles, stored.key).value_or("");
      all = columns(transaction);
    }
    const Salvage salvage = salvage_tile(stored.value, *tile, all);
    Finding finding = describe(salvage, block);
    finding.remedy =
        "Restore a backup. Without one, 'hymet check --repair' saves the rest of the tile.";
    if (lock) {
      set_aside(database_, "tile", stored);
      std::vector<EncodedTile> saved;
      if (!salvage.versions.current.empty())
        saved = encode_tiles(salvage.versions, TileSize(all.size()));
      database_.write([&](Transaction& transaction) {
        erase_tile(transaction, block, *tile);
        for (const EncodedTile& each : saved)
          put_entry(transaction, block,
                    {each.span, put_blob(transaction, each.bytes), tile->revision});
        note_loss(transaction, salvage.times, finding);
      });
    }
    inspection_.report(finding);
  }

  Finding describe(const Salvage& salvage, Block block) const {
    Finding finding = about_rows(
        dataset_, salvage.stations.empty() ? stations_of(block.number) : salvage.stations,
        salvage.times);
    std::vector<std::string> names;
    const std::vector<Element>& elements = dataset_.definition->elements;
    for (std::size_t place = 0; place < elements.size(); ++place) {
      if (salvage.columns.contains(element_column(place)))
        names.push_back(in_quotes(elements[place].name));
    }
    finding.what += names.empty() ? ": a tile's rows cannot be read"
                                  : fmt::format(": a tile's values of {} cannot be read",
                                                fmt::join(names, ", "));
    return finding;
  }

  void count_rows() {
    const RepairEdit edit = [this](const auto& change) {
      database_.write([&](Transaction& transaction) {
        LmdbLedgerEdit ledger(transaction, heads_, dataset_.id);
        change(ledger, newest_head(transaction));
      });
    };
    const Dataset newest = newest_head(database_.read()).dataset;
    inspect_row_count(table_, newest, has_lost_, edit, inspection_);
  }

  const Table& table_;
  Database& database_;
  const Heads& heads_;
  Dataset dataset_;
  Inspection& inspection_;
  bool has_lost_ = false;
};

/// The names of the datasets whose heads are sound, by id. Returns whether that is all of them.
bool inspect_heads(Database& database, std::map<std::uint32_t, std::string>& names,
                   Inspection& inspection) {
  const auto describe = [](std::string_view name) {
    return Finding{.what = fmt::format("dataset {}: its head", in_quotes(name)),
                   .dataset = std::string(name)};
  };
  const bool is_whole =
      inspect_shelf(database, {Shelf::datasets, {}, describe}, inspection.repairs(), inspection);
  const Transaction transaction = database.read();
  Cursor cursor(transaction, Shelf::datasets, {});
  for (bool found = cursor.first(); found; found = cursor.next()) {
    damage_in(
        [&] { names[parse_head(cursor.key(), cursor.sealed_value()).dataset.id] = cursor.key(); });
  }
  return is_whole;
}

}  // namespace

void inspect_datasets(const Table& table, Database& database, const Heads& heads,
                      Inspection& inspection) {
  std::map<std::uint32_t, std::string> names;
  bool is_whole = inspect_heads(database, names, inspection);
  for (const auto& [id, name] : names) {
    const auto sweep = [&](Shelf shelf, std::string_view noun) {
      const auto describe = [&](std::string_view /*key*/) {
        return Finding{.what = fmt::format("dataset {}: {}", name, noun), .dataset = name};
      };
      return inspect_shelf(database, {shelf, ordered_key(id), describe}, inspection.repairs(),
                           inspection);
    };
    const bool has_definition = sweep(Shelf::definitions, "its definition");
    if (!sweep(Shelf::stations, "its list of stations") || !has_definition) {
      is_whole = false;
      continue;
    }
    try {
      std::optional<Dataset> dataset = table.find(name);
      if (!dataset) continue;
      is_whole = DatasetInspector(table, database, heads, std::move(*dataset), inspection).run() &&
                 is_whole;
      ++inspection.checked.datasets;
    } catch (const Error& error) {
      if (error.fault() == Fault::not_found) continue;  // It has just been renamed or dropped.
      if (error.fault() != Fault::damaged) throw;
      is_whole = false;
      inspection.report({.what = fmt::format("dataset {}: {}", name, error.what()),
                         .remedy = std::string(restore_backup),
                         .dataset = name});
    }
  }
  if (is_whole) inspect_stray_tiles(database, inspection);
}

}  // namespace hymet
