#include "backends/embedded/bulk_commit.hpp"

#include <algorithm>
#include <future>
#include <mutex>
#include <utility>

#include "backends/embedded/tail.hpp"
#include "backends/embedded/unpublished.hpp"
#include "core/parallel.hpp"
#include "observations/ledger/open_commit.hpp"

namespace hymet {
namespace {

/// About a tile's worth of a load's rows, merged with what is stored for the same times. The units
/// of one territory cover all of it between them.
struct Unit {
  BlockNumber block;
  TimeRange times;
  std::optional<TileEntry> replaces;
  bool starts_territory;
  bool ends_territory;

  Effect effect;
  std::vector<UnpublishedTiles::Ticket> tiles;
};

/// Hands units' tiles to the store on a thread of its own, so that no builder waits for the disk.
class TileCarrier {
 public:
  explicit TileCarrier(UnpublishedTiles& store) : store_(store) {}

  /// Safe from any thread. Waits only while the group before is still on its way.
  void add(Unit& unit, std::vector<EncodedTile> tiles) {
    const std::scoped_lock lock(mutex_);
    for (EncodedTile& tile : tiles) {
      bytes_ += tile.bytes.size();
      waiting_.emplace_back(&unit, std::move(tile));
    }
    if (bytes_ < group_bytes) return;
    if (on_its_way_.valid()) on_its_way_.get();
    on_its_way_ =
        std::async(std::launch::async, &TileCarrier::deliver, this, std::exchange(waiting_, {}));
    bytes_ = 0;
  }

  /// Returns once every unit has its tickets.
  void finish() {
    if (on_its_way_.valid()) on_its_way_.get();
    deliver(std::exchange(waiting_, {}));
  }

 private:
  using Group = std::vector<std::pair<Unit*, EncodedTile>>;
  static constexpr std::size_t group_bytes = 16U << 20;

  void deliver(Group group) {
    for (auto& [unit, tile] : group) unit->tiles.push_back(store_.add(std::move(tile)));
  }

  UnpublishedTiles& store_;
  std::mutex mutex_;  // guards the three below
  Group waiting_;
  std::size_t bytes_ = 0;
  std::future<void> on_its_way_;
};

/// One try at a load, against the dataset as it stood at the start. Its tiles cannot change
/// meanwhile, because of the lock, but small writes can add to its tails and its names.
class Attempt {
 public:
  Attempt(Database& database, const Heads& heads, Load& load, const TileLock& lock)
      : database_(database),
        heads_(heads),
        start_(heads.find(database.read(), load.dataset_name()).value_or(Head()).dataset),
        load_(load, start_.definition ? &start_ : nullptr),
        columns_(all_columns(*load_.definition())),
        tile_size_(columns_.size()),
        restaged_(load_.restage(load.rows())),
        rows_(restaged_ ? restaged_.get() : &load.rows()),
        unpublished_(database, lock) {}

  void prepare(Progress& progress) {
    {
      const Transaction transaction = database_.read();
      for (const BlockNumber block : rows_->blocks()) plan_block(transaction, block);
    }
    progress.begin("storing", units_.size());
    TileCarrier carrier(unpublished_);
    parallel_for(units_.size(), [&](std::size_t index) {
      Unit& unit = units_[index];
      std::vector<EncodedTile> tiles =
          build(database_.read(), start_.id, start_.stamp.revision, unit, unit.effect);
      carrier.add(unit, std::move(tiles));
      progress.advance(1);
    });
    carrier.finish();
  }

  /// Gives nothing if others have taken the numbers that the tiles use for new stations or columns.
  /// Those names are then committed by themselves, so that the next try succeeds.
  std::optional<Outcome> publish() {
    std::optional<Outcome> outcome;
    database_.write([&](Transaction& transaction) {
      outcome.reset();
      Head head = heads_.find_or_number(transaction, load_.load().dataset_name());
      LmdbLedgerEdit ledger(transaction, heads_, head.dataset.id);
      OpenCommit commit(ledger, std::move(head), load_.load());
      if (!commit.load().numbers_like(load_)) {
        commit.finish_with_names_alone();
        return;
      }
      columns_ = all_columns(*commit.load().definition());
      outcome = commit.finish(replace_tiles(transaction, commit));
    });
    return outcome;
  }

 private:
  void plan_block(const Transaction& transaction, BlockNumber block) {
    const std::vector<Time> sample = rows_->sample_times(block);
    const std::size_t most = tile_size_.most / StagedRows::sample_stride;
    const std::size_t target = tile_size_.target / StagedRows::sample_stride;
    for (auto time = rows_->next_time(block, Time::earliest()); time;) {
      const auto [whole, tile] = territory_at(transaction, {start_.id, block}, *time);
      std::span<const Time> left(std::ranges::lower_bound(sample, whole.first),
                                 std::ranges::upper_bound(sample, whole.last));
      Time first = whole.first;
      while (left.size() > most) {
        const auto cut = std::ranges::lower_bound(left, std::max(left[target], left[0].next()));
        if (cut == left.end()) break;
        units_.push_back({block, {first, cut->previous()}, tile, first == whole.first, false});
        first = *cut;
        left = {cut, left.end()};
      }
      units_.push_back({block, {first, whole.last}, tile, first == whole.first, true});
      time = rows_->next_time(block, whole.last.next());
    }
  }

  /// The unit's tiles as of `revision`; none if the stored one can stay.
  std::vector<EncodedTile> build(const Transaction& transaction, std::uint32_t dataset,
                                 Revision revision, const Unit& unit, Effect& effect) const {
    Arrivals arrivals = merge_repeats(rows_->read(unit.block, unit.times), load_);
    Versions versions;
    if (unit.replaces && unit.replaces->span.overlaps(unit.times)) {
      versions = read_tile(transaction, *unit.replaces, columns_, unit.times);
    }
    versions.absorb(
        read_tail(transaction, {dataset, unit.block}, {unit.times, revision}, columns_));
    Batch news = resolve(std::move(arrivals), versions.current, load_, effect);
    if (news.empty() && unit.starts_territory && unit.ends_territory) return {};
    versions.absorb(std::move(news));
    return encode_tiles(versions, tile_size_);
  }

  Effect replace_tiles(Transaction& transaction, const OpenCommit& commit) const {
    Effect total;
    std::vector<TileEntry> entries;
    for (const Unit& unit : units_) {
      const Block block{commit.dataset_id(), unit.block};
      total += store_unit(transaction, block, commit.revision(), unit, entries);
      if (!unit.ends_territory || entries.empty()) continue;
      if (unit.replaces) erase_tile(transaction, block, *unit.replaces);
      for (const TileEntry& entry : std::exchange(entries, {}))
        put_entry(transaction, block, entry);
      total.has_versions = true;
    }
    return total;
  }

  /// Adds the unit's tiles to `entries`, built again if a small write has got among its rows.
  Effect store_unit(Transaction& transaction, Block block, Revision revision, const Unit& unit,
                    std::vector<TileEntry>& entries) const {
    const std::size_t before = entries.size();
    Revision folded = start_.stamp.revision;
    Effect effect;
    if (tail_changed_after(transaction, block, unit.effect.touched, folded)) {
      folded = revision;
      for (const EncodedTile& tile : build(transaction, block.dataset, folded, unit, effect)) {
        entries.push_back({tile.span, put_blob(transaction, tile.bytes), revision});
      }
    } else {
      effect = unit.effect;
      for (const auto ticket : unit.tiles) {
        entries.push_back(unpublished_.claim(transaction, ticket, revision));
      }
    }
    if (entries.size() > before) erase_from_tail(transaction, block, {unit.times, folded});
    return effect;
  }

  Database& database_;
  const Heads& heads_;
  Dataset start_;  ///< With id 0 and no definition if it did not exist.
  RebasedLoad load_;
  std::vector<ColumnId> columns_;
  TileSize tile_size_;
  std::unique_ptr<StagedRows> restaged_;
  const StagedRows* rows_;
  UnpublishedTiles unpublished_;
  std::vector<Unit> units_;
};

}  // namespace

Outcome commit_bulk(Database& database, const Heads& heads, Load& load, const TileLock& lock,
                    Progress& progress) {
  load.rows().index();
  while (true) {
    Attempt attempt(database, heads, load, lock);
    attempt.prepare(progress);
    if (auto outcome = attempt.publish()) return std::move(*outcome);
  }
}

}  // namespace hymet
