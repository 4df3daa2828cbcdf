#include "backends/embedded/damage/tile_salvage.hpp"

#include <algorithm>

#include "backends/embedded/block_reader.hpp"
#include "catalog/inspection.hpp"

namespace hymet {
namespace {

constexpr std::array parts{RowSet::Part::current, RowSet::Part::past};

/// Some cells of one run that cannot be read, or with no `station`, of a whole part.
struct Hole {
  std::optional<StationNumber> station;
  TimeRange times;
  std::vector<ColumnId> columns;
};

/// Adds what can be read of one run to `rows`, and returns the columns that cannot.
std::vector<ColumnId> save_run(std::string_view tile, RowSet::Part part, Revision revision,
                               std::size_t run, std::span<const ColumnId> columns, Batch& rows) {
  const auto read = [&](std::span<const ColumnId> some) {
    Batch batch;
    RowSet(tile, part, revision, some).append_to(batch, run, {});
    return batch;
  };
  if (!damage_in([&] { rows.append(read(columns)); })) return {};
  std::vector<ColumnId> sound;
  std::vector<ColumnId> lost;
  for (const ColumnId& id : columns) {
    (damage_in([&] { read({&id, 1}); }) ? lost : sound).push_back(id);
  }
  if (std::ranges::any_of(lost, is_key) || sound.empty()) return {columns.begin(), columns.end()};
  rows.append(read(sound));
  return lost;
}

std::vector<Hole> save_part(std::string_view tile, RowSet::Part part, const TileEntry& entry,
                            std::span<const ColumnId> columns, Batch& rows) {
  std::vector<Hole> holes;
  const auto save_runs = [&] {
    RowSet stored(tile, part, entry.revision, columns);
    for (std::size_t run = 0; run < stored.runs().end; ++run) {
      const Hole hole{stored.station(run), stored.span(run),
                      save_run(tile, part, entry.revision, run, columns, rows)};
      if (!hole.columns.empty()) holes.push_back(hole);
    }
  };
  if (damage_in(save_runs)) holes.push_back({{}, entry.span, {columns.begin(), columns.end()}});
  return holes;
}

void outrank(Batch& past, const Hole& hole) {
  const RowRange rows =
      hole.station ? rows_of(past, *hole.station, hole.times) : RowRange{0, past.size()};
  for (Column& column : past.columns) {
    if (is_key(column.id) || std::ranges::count(hole.columns, column.id) == 0) continue;
    for (std::size_t row = rows.first; row < rows.end; ++row) {
      if (column.cells[row].is_absent()) continue;
      past.set(column, row, column.cells[row], past.origin(column, row).outranked());
    }
  }
}

}  // namespace

void verify_tile(std::string_view tile, const TileEntry& entry, std::span<const ColumnId> columns) {
  for (const RowSet::Part part : parts) {
    RowSet stored(tile, part, entry.revision, columns);
    for (std::size_t run = 0; run < stored.runs().end; ++run) {
      Batch rows;
      stored.append_to(rows, run, {});
      if (rows.times.front() < entry.span.first || rows.times.back() > entry.span.last) {
        throw_damaged("a tile has rows of other times");
      }
    }
  }
}

Salvage salvage_tile(std::string_view tile, const TileEntry& entry,
                     std::span<const ColumnId> columns) {
  Batch current;
  Batch past;
  std::vector<Hole> holes = save_part(tile, RowSet::Part::current, entry, columns, current);
  std::ranges::copy(save_part(tile, RowSet::Part::past, entry, columns, past),
                    std::back_inserter(holes));
  Salvage salvage;
  for (const Hole& hole : holes) {
    outrank(past, hole);
    if (hole.station) salvage.stations.insert(*hole.station);
    salvage.columns.insert(hole.columns.begin(), hole.columns.end());
    salvage.times.include(hole.times);
  }
  if (holes.empty()) {  // It is sound in itself, and so some other tile.
    salvage.times = entry.span;
    return salvage;
  }
  if (!std::ranges::all_of(holes, [](const Hole& hole) { return hole.station.has_value(); })) {
    salvage.stations.clear();
  }
  if (salvage.columns.contains(presence_column)) salvage.columns.clear();
  current.append(past);
  sort_by_key(current);
  salvage.versions.absorb(std::move(current));
  return salvage;
}

}  // namespace hymet
