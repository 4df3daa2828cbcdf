#include <algorithm>
#include <utility>

#include "backends/embedded/lmdb_catalog.hpp"
#include "backends/embedded/lmdb_table.hpp"
#include "backends/embedded/tile_directory.hpp"
#include "backends/embedded/tiles/tile_writer.hpp"
#include "catalog/space_copy.hpp"
#include "core/parallel.hpp"
#include "observations/dataset_copy.hpp"

namespace hymet {
namespace {

constexpr std::size_t bytes_a_transaction = 16U << 20;

struct Unit {
  BlockNumber block;
  TimeRange times;
};

/// Cuts the rows into about a tile's worth each.
std::vector<Unit> plan_units(const StagedRows& rows, TileSize size) {
  const std::size_t most = size.most / StagedRows::sample_stride;
  const std::size_t target = size.target / StagedRows::sample_stride;
  std::vector<Unit> units;
  for (const BlockNumber block : rows.blocks()) {
    const std::vector<Time> sample = rows.sample_times(block);
    Time first = Time::earliest();
    for (std::span<const Time> left = sample; left.size() > most;) {
      const auto cut = std::ranges::lower_bound(left, std::max(left[target], left[0].next()));
      if (cut == left.end()) break;
      units.push_back({block, {std::exchange(first, *cut), cut->previous()}});
      left = {cut, left.end()};
    }
    units.push_back({block, {first, Time::latest()}});
  }
  return units;
}

/// Puts tiles straight into a dataset's directory, many to a transaction. Safe from any thread.
class TileSink {
 public:
  TileSink(Database& database, const Dataset& dataset) : database_(database), dataset_(dataset) {}

  void add(BlockNumber block, EncodedTile tile) {
    std::unique_lock lock(mutex_);
    bytes_ += tile.bytes.size();
    waiting_.emplace_back(block, std::move(tile));
    const bool is_due = bytes_ >= bytes_a_transaction;
    lock.unlock();
    if (is_due) flush();
  }

  void flush() {
    std::unique_lock lock(mutex_);
    const auto tiles = std::exchange(waiting_, {});
    bytes_ = 0;
    lock.unlock();
    database_.write([&](Transaction& transaction) {
      for (const auto& [block, tile] : tiles) {
        put_entry(transaction, {dataset_.id, block},
                  {tile.span, put_blob(transaction, tile.bytes), dataset_.stamp.revision});
      }
    });
  }

 private:
  Database& database_;
  const Dataset& dataset_;
  std::mutex mutex_;  // guards the two below
  std::vector<std::pair<BlockNumber, EncodedTile>> waiting_;
  std::size_t bytes_ = 0;
};

void restore_rows(Database& database, DatasetCopy& copy) {
  StagedRows rows(copy.scratch());
  copy.read_rows([&](const Batch& versions) { rows.add(versions); });
  rows.index();

  const TileSize size(all_columns(*copy.dataset().definition).size());
  const std::vector<Unit> units = plan_units(rows, size);
  TileSink sink(database, copy.dataset());
  copy.progress().begin("storing", units.size());
  parallel_for(units.size(), [&](std::size_t place) {
    const auto& [block, times] = units[place];
    Batch found = rows.read(block, times);
    found.lines.clear();
    sort_by_key(found);
    Versions versions;
    versions.absorb(std::move(found));
    for (EncodedTile& tile : encode_tiles(versions, size)) sink.add(block, std::move(tile));
    copy.progress().advance(1);
  });
  sink.flush();
}

}  // namespace

void LmdbTable::restore(DatasetCopy& copy) {
  const Dataset& dataset = copy.dataset();
  database_->write([&](Transaction& transaction) {
    if (transaction.get(Shelf::datasets, dataset.name)) throw_name_taken(dataset.name);
    copy.set_id(heads_.find_or_number(transaction, dataset.name).dataset.id);
    LmdbLedgerEdit ledger(transaction, heads_, dataset.id);
    copy.write_names(ledger);
  });
  restore_rows(*database_, copy);
  copy.write_log([&](const std::function<void(LedgerEdit&)>& job) {
    database_->write([&](Transaction& transaction) {
      LmdbLedgerEdit ledger(transaction, heads_, dataset.id);
      job(ledger);
    });
  });
}

void LmdbCatalog::restore(Space space, SpaceCopy& copy) {
  const std::string prefix(1, static_cast<char>(space));
  database_->write(
      [&](Transaction& transaction) { transaction.erase_prefix(Shelf::catalog, prefix); });

  std::string page;
  const auto flush = [&] {
    database_->write([&](Transaction& transaction) {
      for (ByteReader in(page); !in.empty();) {
        const std::string key = prefix + std::string(in.sized());
        transaction.put_sealed(Shelf::catalog, key, std::string(in.sized()));
      }
      put_space_stamp(transaction, space, copy.stamp());
    });
    page.clear();
  };
  copy.read([&](std::string_view key, std::string_view value) {
    put_sized(page, key);
    put_sized(page, value);
    if (page.size() >= bytes_a_transaction) flush();
  });
  flush();
}

void LmdbCatalog::admit() { database_->admit_restorer(); }

bool LmdbCatalog::is_shut() const {
  return database_->read().get(Shelf::meta, Database::gate_key).has_value();
}

void LmdbCatalog::shut(Micros latest) {
  database_->write([&](Transaction& transaction) {
    transaction.put_sealed(Shelf::meta, Database::gate_key, {});
    transaction.pass_time(latest);
  });
}

void LmdbCatalog::open() {
  database_->write(
      [](Transaction& transaction) { transaction.erase(Shelf::meta, Database::gate_key); });
}

}  // namespace hymet
