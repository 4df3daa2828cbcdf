#include "core/batch.hpp"

#include <algorithm>
#include <numeric>

namespace hymet {
namespace {

using Rows = std::span<const std::uint32_t>;

template <class T>
void append_picked(std::vector<T>& to, const std::vector<T>& from, Rows rows) {
  const std::size_t start = to.size();
  to.resize(start + rows.size());
  std::ranges::transform(rows, to.data() + start, [&](std::uint32_t row) { return from[row]; });
}

void append_rows(Batch& to, const Batch& from, Rows rows, bool keys_only) {
  const std::size_t start = to.size();
  to.columns.reserve(from.columns.size());
  for (const Column& source : from.columns) {
    if (keys_only && !is_key(source.id)) continue;
    Column& column = to.column(source.id);
    append_picked(column.cells, source.cells, rows);
    if (!from.texts.empty()) {
      for (Cell& cell : std::span(column.cells).subspan(start)) {
        cell = to.texts.adopt(cell, from.texts);
      }
    }
    if (!source.origins.empty()) {
      if (column.origins.empty()) column.origins = to.origins;
      append_picked(column.origins, source.origins, rows);
    }
  }
  append_picked(to.stations, from.stations, rows);
  append_picked(to.times, from.times, rows);
  append_picked(to.origins, from.origins, rows);
  if (!from.lines.empty() && !keys_only) append_picked(to.lines, from.lines, rows);
  to.fill_columns();
}

/// One more than the place of the last key that has a column.
std::size_t keys_used(const Batch& batch) {
  std::size_t used = 0;
  for (const Column& column : batch.columns) {
    if (column.id >= element_column(0)) break;
    used = column.id + 1 - key_column(0);
  }
  return used;
}

}  // namespace

const Column* Batch::find(ColumnId id) const {
  const auto found = std::ranges::lower_bound(columns, id, {}, &Column::id);
  return found != columns.end() && found->id == id ? &*found : nullptr;
}

Column& Batch::column(ColumnId id) {
  const auto found = std::ranges::lower_bound(columns, id, {}, &Column::id);
  if (found != columns.end() && found->id == id) return *found;
  return *columns.insert(found, Column{id, std::vector<Cell>(size()), {}});
}

void Batch::set(Column& column, std::size_t row, Cell cell, Origin origin) {
  column.cells[row] = cell;
  if (column.origins.empty()) {
    if (origin == origins[row]) return;
    column.origins = origins;
  }
  column.origins[row] = origin;
}

void Batch::reserve(std::size_t rows) {
  stations.reserve(rows);
  times.reserve(rows);
  origins.reserve(rows);
}

void Batch::fill_columns() {
  for (Column& column : columns) {
    column.cells.resize(size());
    if (column.origins.empty()) continue;
    const auto rest = std::span(origins).subspan(column.origins.size());
    column.origins.insert(column.origins.end(), rest.begin(), rest.end());
  }
}

void Batch::append(const Batch& from, Rows rows) { append_rows(*this, from, rows, false); }

void Batch::append(const Batch& from) {
  std::vector<std::uint32_t> rows(from.size());
  std::iota(rows.begin(), rows.end(), 0);
  append(from, rows);
}

void Batch::append_keys(const Batch& from, Rows rows) { append_rows(*this, from, rows, true); }

Batch Batch::take(Rows rows) const {
  Batch taken;
  taken.append(*this, rows);
  return taken;
}

std::strong_ordering compare_keys(const Batch& a, std::size_t a_row, const Batch& b,
                                  std::size_t b_row) {
  if (a.stations[a_row] != b.stations[b_row]) return a.stations[a_row] <=> b.stations[b_row];
  if (a.times[a_row] != b.times[b_row]) return a.times[a_row] <=> b.times[b_row];
  const auto cell = [](const Batch& batch, std::size_t key, std::size_t row) {
    const Column* column = batch.find(key_column(key));
    return column != nullptr ? column->cells[row] : Cell();
  };
  const std::size_t keys = std::max(keys_used(a), keys_used(b));
  for (std::size_t key = 0; key < keys; ++key) {
    const auto order = compare(cell(a, key, a_row), a.texts, cell(b, key, b_row), b.texts);
    if (order != 0) return order;
  }
  return std::strong_ordering::equal;
}

std::vector<std::uint32_t> key_order(const Batch& batch) {
  std::vector<std::uint32_t> order(batch.size());
  if (order.empty()) return order;
  const auto before = [&](std::uint32_t a, std::uint32_t b) {
    if (batch.times[a] != batch.times[b]) return batch.times[a] < batch.times[b];
    return compare_keys(batch, a, batch, b) < 0;
  };

  // Rows mostly arrive in time order, so dealing them out by station is all the sorting needed.
  const auto [lowest, highest] = std::ranges::minmax(batch.stations);
  std::vector<std::uint32_t> next(highest - lowest + 2);
  for (const StationNumber station : batch.stations) ++next[station - lowest + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (std::uint32_t row = 0; row < order.size(); ++row) {
    order[next[batch.stations[row] - lowest]++] = row;
  }
  auto first = order.begin();
  for (const std::uint32_t end : next) {
    const auto last = order.begin() + end;
    if (!std::is_sorted(first, last, before)) std::stable_sort(first, last, before);
    first = last;
  }
  return order;
}

}  // namespace hymet
