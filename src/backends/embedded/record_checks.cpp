#include "backends/embedded/record_checks.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "backends/embedded/environment.hpp"
#include "core/bytes.hpp"
#include "core/checksum.hpp"
#include "core/error.hpp"

namespace hymet {
namespace {

constexpr std::size_t longest_key = 511;
constexpr std::uintptr_t smallest_page = 4096;

std::uintptr_t address_of(std::string_view key) {
  return reinterpret_cast<std::uintptr_t>(key.data());
}

/// Only a snapshot's pages all lie in the map, where a key's address gives that of its page.
bool is_snapshot(MDB_txn* transaction) {
  MDB_envinfo newest;
  mdb_env_info(mdb_txn_env(transaction), &newest);
  return mdb_txn_id(transaction) <= newest.me_last_txnid;
}

/// The count of a leaf's records, if they fill its top without gap or overlap. They do not once a
/// count, place or length in it has changed. damage/page_walk.cpp has the layout in full.
std::optional<std::size_t> count_records(std::string_view page) {
  constexpr std::size_t page_header = 16;
  constexpr std::size_t node_header = 8;
  const auto u16 = [&](std::size_t at) -> std::uint64_t {
    return load_fixed<std::uint16_t>(page.data() + at);
  };
  const std::size_t places_end = u16(12);
  if (places_end < page_header || places_end > page.size()) return std::nullopt;
  // Each record ends where another starts, so the squares of those offsets cancel out.
  std::uint64_t balance = u16(14) * u16(14) - page.size() * page.size();
  for (std::size_t slot = page_header; slot + 2 <= places_end; slot += 2) {
    const std::uint64_t at = u16(slot);
    if (at + node_header > page.size()) return std::nullopt;
    const std::uint64_t value = u16(at + 4) != 0 ? 8 : load_fixed<std::uint32_t>(page.data() + at);
    const std::uint64_t end = (at + node_header + u16(at + 6) + value + 1) & ~std::uint64_t{1};
    balance += end * end - at * at;
  }
  return balance == 0 ? std::optional((places_end - page_header) / 2) : std::nullopt;
}

}  // namespace

Label label_of(Shelf shelf, std::string_view key) {
  return checksum(key) ^ (static_cast<Label>(shelf) * 0x01010101U);
}

bool has_label(Shelf shelf, std::string_view key, std::string_view stored) {
  return stored.size() >= sizeof(Label) && key.size() <= longest_key &&
         load_fixed<Label>(stored.data()) == label_of(shelf, key);
}

void CheckedMoves::require(bool is_sound) const {
  if (!is_sound) throw_damaged(fmt::format("a key of {} is wrong or misplaced", name_of(shelf_)));
}

void CheckedMoves::check_new_page(MDB_cursor_op operation, std::string_view key) const {
  MDB_txn* const transaction = mdb_cursor_txn(cursor_);
  if (!is_snapshot(transaction)) return;
  MDB_stat tree{};
  mdb_stat(transaction, mdb_cursor_dbi(cursor_), &tree);
  static const auto map_alignment = static_cast<unsigned>(getpagesize());
  if (tree.ms_psize > map_alignment) return;
  const auto count = count_records({key.data() - address_of(key) % tree.ms_psize, tree.ms_psize});
  require(count && (tree.ms_depth > 1 || count == tree.ms_entries));
  if (at_.empty()) return;
  require((operation != MDB_NEXT || at_ < key) && (operation != MDB_PREV || key < at_));
}

std::optional<CheckedMoves::Found> CheckedMoves::move(MDB_cursor_op operation,
                                                      std::string_view key) {
  MDB_val at = to_lmdb(key);
  MDB_val value{};
  const int status = mdb_cursor_get(cursor_, &at, &value, operation);
  if (status == MDB_NOTFOUND) return std::nullopt;
  require(status != MDB_BAD_TXN);  // LMDB has met a link to nowhere, and said nothing then.
  if (status != MDB_SUCCESS) check_lmdb(status, "read the store");
  const Found found{{static_cast<const char*>(at.mv_data), at.mv_size},
                    {static_cast<const char*>(value.mv_data), value.mv_size}};
  if ((address_of(found.key) ^ address_of(at_)) >= smallest_page) {
    check_new_page(operation, found.key);
  }
  require(has_label(shelf_, found.key, found.stored));
  at_ = found.key;
  return found;
}

std::optional<CheckedMoves::Found> CheckedMoves::seek(std::string_view key) {
  if (key.empty()) return move(MDB_FIRST);
  const std::optional<Found> after = move(MDB_SET_RANGE, key);
  if (after && after->key == key) return after;
  const std::optional<Found> before = move(after ? MDB_PREV : MDB_LAST);
  require((!before || before->key < key) && (!after || key < after->key));
  if (!after) return std::nullopt;
  const std::optional<Found> again = move(before ? MDB_NEXT : MDB_FIRST);
  require(again && again->key == after->key);
  return after;
}

}  // namespace hymet
