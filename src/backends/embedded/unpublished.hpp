#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "backends/embedded/tile_directory.hpp"
#include "backends/embedded/tile_lock.hpp"
#include "backends/embedded/tiles/tile_writer.hpp"

namespace hymet {

/// The tiles of a load that has not been committed yet. They wait in memory until there are enough
/// to store, and stored ones are listed under the load's lock, so that a crash leaves no litter
/// beyond the next large load.
class UnpublishedTiles {
 public:
  using Ticket = std::size_t;

  /// Frees what loads that no longer run have left.
  UnpublishedTiles(Database& database, const TileLock& lock);
  UnpublishedTiles(const UnpublishedTiles&) = delete;
  UnpublishedTiles& operator=(const UnpublishedTiles&) = delete;
  /// Frees those that were stored but not claimed, if the store allows it.
  ~UnpublishedTiles();

  /// Safe from any thread.
  Ticket add(EncodedTile tile);
  /// Makes a tile permanent, once every add() has returned, and gives its entry for the directory.
  TileEntry claim(Transaction& transaction, Ticket ticket, Revision revision) const;

 private:
  struct Waiting {
    EncodedTile tile;
    std::uint64_t blob = 0;  ///< 0 while its bytes are in memory.
  };

  void free_abandoned();

  Database& database_;
  TileLock::Slot slot_;
  std::mutex mutex_;  // guards the three below
  std::deque<Waiting> tiles_;
  std::vector<Waiting*> in_memory_;
  std::size_t bytes_in_memory_ = 0;
};

}  // namespace hymet
