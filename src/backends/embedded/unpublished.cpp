#include "backends/embedded/unpublished.hpp"

#include <exception>
#include <set>
#include <utility>

#include "backends/embedded/free_pages.hpp"

namespace hymet {
namespace {

constexpr std::size_t bytes_a_transaction = 16U << 20;

std::set<TileLock::Slot> slots_with_tiles(const Transaction& transaction) {
  std::set<TileLock::Slot> slots;
  Cursor cursor(transaction, Shelf::unpublished, {});
  for (bool found = cursor.first(); found; found = cursor.next()) {
    slots.insert(ByteReader(cursor.key()).ordered<TileLock::Slot>());
  }
  return slots;
}

void free_slot(Transaction& transaction, TileLock::Slot slot) {
  Cursor cursor(transaction, Shelf::unpublished, ordered_key(slot));
  for (bool found = cursor.first(); found; found = cursor.next()) {
    transaction.erase(Shelf::tiles, cursor.key_after_prefix());
  }
  transaction.erase_prefix(Shelf::unpublished, ordered_key(slot));
}

}  // namespace

UnpublishedTiles::UnpublishedTiles(Database& database, const TileLock& lock)
    : database_(database), slot_(lock.slot()) {
  free_abandoned();
}

UnpublishedTiles::~UnpublishedTiles() {
  try {
    // A load that has failed may have filled the disk, and free pages would keep it so.
    const bool has_failed = slots_with_tiles(database_.read()).contains(slot_);
    free_abandoned();
    if (has_failed && std::uncaught_exceptions() > 0) release_free_pages(database_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next large load does it
  }
}

void UnpublishedTiles::free_abandoned() {
  const std::set<TileLock::Slot> slots = slots_with_tiles(database_.read());
  for (const TileLock::Slot slot : slots) {
    const auto lock = TileLock::try_take(database_.folder(), slot);
    if (!lock && slot != slot_) continue;
    database_.write([slot](Transaction& transaction) { free_slot(transaction, slot); });
  }
}

UnpublishedTiles::Ticket UnpublishedTiles::add(EncodedTile tile) {
  std::unique_lock lock(mutex_);
  const Ticket ticket = tiles_.size();
  bytes_in_memory_ += tile.bytes.size();
  in_memory_.push_back(&tiles_.emplace_back(Waiting{std::move(tile)}));
  if (bytes_in_memory_ < bytes_a_transaction) return ticket;
  const std::vector<Waiting*> group = std::exchange(in_memory_, {});
  bytes_in_memory_ = 0;
  lock.unlock();

  database_.write([&](Transaction& transaction) {
    for (Waiting* waiting : group) {
      waiting->blob = put_blob(transaction, waiting->tile.bytes);
      transaction.put(Shelf::unpublished, ordered_key(slot_) + ordered_key(waiting->blob), {});
    }
  });
  for (Waiting* waiting : group) std::string().swap(waiting->tile.bytes);
  return ticket;
}

TileEntry UnpublishedTiles::claim(Transaction& transaction, Ticket ticket,
                                  Revision revision) const {
  const Waiting& waiting = tiles_[ticket];
  const std::uint64_t blob =
      waiting.blob != 0 ? waiting.blob : put_blob(transaction, waiting.tile.bytes);
  transaction.erase(Shelf::unpublished, ordered_key(slot_) + ordered_key(blob));
  return {waiting.tile.span, blob, revision};
}

}  // namespace hymet
