#include "observations/merge/versions.hpp"

#include <algorithm>
#include <utility>

namespace hymet {
namespace {

bool has_outranked(const Batch& versions) {
  const auto any_in = [](const std::vector<Origin>& origins) {
    return std::ranges::any_of(origins, &Origin::is_outranked);
  };
  return any_in(versions.origins) ||
         std::ranges::any_of(versions.columns, any_in, &Column::origins);
}

/// One row a key, with the versions in effect at `revision`. Calls chosen(column's place, row) for
/// each of them.
template <class Chosen>
Batch in_effect(const Batch& versions, std::span<const std::uint32_t> starts, Revision revision,
                Chosen chosen) {
  const std::size_t keys = starts.size() - 1;
  Batch rows;
  rows.append_keys(versions, starts.first(keys));
  rows.columns.reserve(versions.columns.size());
  for (std::size_t place = 0; place < versions.columns.size(); ++place) {
    const Column& from = versions.columns[place];
    if (is_key(from.id)) continue;
    const std::vector<Origin>& origins = from.origins.empty() ? versions.origins : from.origins;
    Column& to = rows.column(from.id);
    for (std::size_t key = 0; key < keys; ++key) {
      const std::uint32_t none = starts[key + 1];
      std::uint32_t newest = none;
      for (std::uint32_t row = starts[key]; row < none; ++row) {
        const Origin origin = origins[row];
        if (from.cells[row].is_absent() || origin.is_outranked() || origin.revision() > revision) {
          continue;
        }
        if (newest == none || origins[newest] < origin) newest = row;
      }
      if (newest == none) continue;
      const Cell cell = rows.texts.adopt(from.cells[newest], versions.texts);
      if (to.origins.empty() && origins[newest] == rows.origins[key]) {
        to.cells[key] = cell;
      } else {
        rows.set(to, key, cell, origins[newest]);
      }
      chosen(place, newest);
    }
  }
  return rows;
}

}  // namespace

void Versions::absorb(Batch more) {
  if (more.empty()) return;
  Batch all = std::exchange(current, {});
  if (all.empty()) {
    all = std::move(more);
  } else {
    all.append(more);
    sort_by_key(all);
  }
  all.lines.clear();
  const std::vector<std::uint32_t> starts = key_starts(all);
  if (starts.size() > all.size() && !has_outranked(all)) {
    current = std::move(all);
    return;
  }
  current = in_effect(all, starts, pending_revision, [&](std::size_t place, std::uint32_t row) {
    all.columns[place].cells[row] = Cell();
  });
  drop_blank_rows(all);
  past.append(all);
  sort_by_key(past);
}

Batch rows_as_of(const Batch& versions, Revision revision) {
  Batch rows =
      in_effect(versions, key_starts(versions), revision, [](std::size_t, std::uint32_t) {});
  const std::vector<Cell>& presence = rows.column(presence_column).cells;
  if (std::ranges::all_of(presence, &Cell::is_reported)) return rows;
  std::vector<std::uint32_t> present;
  for (std::uint32_t row = 0; row < rows.size(); ++row) {
    if (presence[row].is_reported()) present.push_back(row);
  }
  return rows.take(present);
}

void sort_by_key(Batch& rows) {
  const std::vector<std::uint32_t> order = key_order(rows);
  if (!std::ranges::is_sorted(order)) rows = rows.take(order);
}

std::vector<std::uint32_t> key_starts(const Batch& rows) {
  std::vector<std::uint32_t> starts;
  starts.reserve(rows.size() + 1);
  for (std::uint32_t row = 0; row < rows.size(); ++row) {
    if (row == 0 || rows.times[row] != rows.times[row - 1] ||
        compare_keys(rows, row - 1, rows, row) != 0) {
      starts.push_back(row);
    }
  }
  starts.push_back(static_cast<std::uint32_t>(rows.size()));
  return starts;
}

Batch marked_outranked(Batch rows) {
  for (Origin& origin : rows.origins) origin = origin.outranked();
  for (Column& column : rows.columns) {
    for (Origin& origin : column.origins) origin = origin.outranked();
  }
  return rows;
}

void drop_blank_rows(Batch& rows) {
  std::vector<std::int64_t> any_cell(rows.size());
  for (const Column& column : rows.columns) {
    if (is_key(column.id)) continue;
    for (std::size_t row = 0; row < any_cell.size(); ++row)
      any_cell[row] |= column.cells[row].word();
  }
  std::vector<std::uint32_t> kept;
  for (std::uint32_t row = 0; row < any_cell.size(); ++row) {
    if (any_cell[row] != 0) kept.push_back(row);
  }
  if (kept.size() < rows.size()) rows = rows.take(kept);
}

}  // namespace hymet
