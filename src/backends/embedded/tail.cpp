#include "backends/embedded/tail.hpp"

#include <algorithm>

#include "observations/merge/versions.hpp"

namespace hymet {
namespace {

/// A record holds one commit's versions for one station and time.
struct RecordKey {
  Time time;
  StationNumber station;
  Revision revision;

  std::string in(Block block) const {
    return block.key() + ordered_key(time.key()) + ordered_key(station) + ordered_key(revision);
  }
  bool is_in(const TailSelection& selection) const {
    return revision <= selection.newest && (selection.stations & station_bit(station)) != 0;
  }
};

template <class Visit>
void for_each_record(const Transaction& transaction, Block block, TimeRange times, Visit visit) {
  Cursor cursor(transaction, Shelf::tail, block.key());
  for (bool found = cursor.seek(ordered_key(times.first.key())); found; found = cursor.next()) {
    ByteReader in(cursor.key_after_prefix());
    const RecordKey key{Time::from_key(in.ordered<std::int64_t>()), in.ordered<StationNumber>(),
                        in.ordered<Revision>()};
    if (key.time > times.last) return;
    visit(key, cursor);
  }
}

/// Each cell starts with its column's id plus 1, doubled, and 1 more if its own origin follows.
void put_row(std::string& out, const Batch& rows, std::size_t row) {
  put_signed(out, rows.origins[row].at(0).word());
  for (const Column& column : rows.columns) {
    const Cell cell = column.cells[row];
    if (cell.is_absent()) continue;
    const Origin origin = rows.origin(column, row);
    const bool own_origin = origin != rows.origins[row];
    put_varint(out, (column.id + 1) * 2 + (own_origin ? 1 : 0));
    if (own_origin) put_signed(out, origin.at(0).word());
    put_signed(out, cell.is_pooled() ? std::int64_t{cell.tag()} : cell.word());
    if (cell.is_pooled()) put_sized(out, rows.texts.entry(cell));
  }
  put_varint(out, 0);
}

/// Adds a row to `out`, whose columns are the only ones wanted. The rest of a record's last row
/// is left unread.
void read_row(ByteReader& in, const RecordKey& key, bool is_last, Batch& out) {
  const auto read_origin = [&] { return Origin::from_word(in.signed_varint()).at(key.revision); };
  const std::size_t row = out.size();
  out.stations.push_back(key.station);
  out.times.push_back(key.time);
  out.origins.push_back(read_origin());
  for (Column& column : out.columns) {
    column.cells.emplace_back();
    if (!column.origins.empty()) column.origins.push_back(out.origins[row]);
  }
  auto column = out.columns.begin();
  for (std::uint64_t head = in.varint(); head != 0; head = in.varint()) {
    const Origin origin = head % 2 != 0 ? read_origin() : out.origins[row];
    const Cell cell = Cell::from_word(in.signed_varint());
    const std::string_view text = cell.is_pooled() ? in.sized() : std::string_view();
    const std::uint64_t id = head / 2 - 1;
    while (column != out.columns.end() && column->id < id) ++column;
    if (column == out.columns.end() && is_last) return;
    if (column == out.columns.end() || column->id != id) continue;
    column->cells[row] = cell.is_pooled() ? out.texts.add(cell.tag(), text) : cell;
    if (head % 2 != 0) out.set(*column, row, column->cells[row], origin);
  }
}

std::uint64_t change_size(Transaction& transaction, Block block, std::int64_t change) {
  const std::uint64_t size = tail_size(transaction, block) + change;
  if (change == 0) return size;
  std::string value;
  put_varint(value, size);
  transaction.put_sealed(Shelf::tail_sizes, block.key(), std::move(value));
  return size;
}

}  // namespace

std::uint64_t tail_size(const Transaction& transaction, Block block) {
  const auto stored = transaction.get_sealed(Shelf::tail_sizes, block.key());
  return stored ? ByteReader(*stored).varint() : 0;
}

std::uint64_t append_to_tail(Transaction& transaction, Block block, const Batch& versions,
                             Revision revision) {
  for (std::size_t first = 0, end = 0; first < versions.size(); first = end) {
    const RecordKey key{versions.times[first], versions.stations[first], revision};
    while (end < versions.size() && versions.stations[end] == key.station &&
           versions.times[end] == key.time) {
      ++end;
    }
    std::string value;
    put_varint(value, end - first);
    for (std::size_t row = first; row < end; ++row) put_row(value, versions, row);
    transaction.put_sealed(Shelf::tail, key.in(block), std::move(value));
  }
  return change_size(transaction, block, static_cast<std::int64_t>(versions.size()));
}

Batch read_tail(const Transaction& transaction, Block block, const TailSelection& selection,
                std::span<const ColumnId> columns) {
  Batch rows;
  const auto read_record = [&](const RecordKey& key, const Cursor& cursor) {
    if (!key.is_in(selection)) return;
    if (rows.empty()) {
      rows.reserve(block_stations);
      for (const ColumnId id : columns) rows.column(id).cells.reserve(block_stations);
    }
    ByteReader in(cursor.sealed_value());
    for (std::uint64_t left = in.varint(); left > 0; --left) read_row(in, key, left == 1, rows);
  };
  for_each_record(transaction, block, selection.times, read_record);
  sort_by_key(rows);
  return rows;
}

std::uint64_t erase_from_tail(Transaction& transaction, Block block,
                              const TailSelection& selection) {
  std::vector<RecordKey> keys;
  std::int64_t rows = 0;
  const auto note = [&](const RecordKey& key, const Cursor& cursor) {
    if (!key.is_in(selection)) return;
    keys.push_back(key);
    rows += static_cast<std::int64_t>(ByteReader(cursor.sealed_value()).varint());
  };
  for_each_record(transaction, block, selection.times, note);
  for (const RecordKey& key : keys) transaction.erase(Shelf::tail, key.in(block));
  return change_size(transaction, block, -rows);
}

std::vector<Time> tail_times(const Transaction& transaction, Block block) {
  std::vector<Time> times;
  for_each_record(transaction, block, {},
                  [&](const RecordKey& key, const Cursor&) { times.push_back(key.time); });
  return times;
}

std::optional<Time> oldest_in_tail(const Transaction& transaction, Block block) {
  Cursor cursor(transaction, Shelf::tail, block.key());
  if (!cursor.first()) return std::nullopt;
  return Time::from_key(ByteReader(cursor.key_after_prefix()).ordered<std::int64_t>());
}

bool tail_changed_after(const Transaction& transaction, Block block, TimeRange times,
                        Revision revision) {
  bool changed = false;
  for_each_record(transaction, block, times, [&](const RecordKey& key, const Cursor&) {
    changed = changed || key.revision > revision;
  });
  return changed;
}

}  // namespace hymet
