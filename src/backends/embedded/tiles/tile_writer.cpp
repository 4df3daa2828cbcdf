#include "backends/embedded/tiles/tile_writer.hpp"

#include <algorithm>

#include "backends/embedded/tiles/run_codec.hpp"
#include "backends/embedded/tiles/section.hpp"
#include "core/words.hpp"

namespace hymet {
namespace {

struct RunRows {
  std::size_t first;
  std::size_t count;
  std::int64_t newest_row;  ///< The greatest of its rows' origins.

  template <class T>
  std::span<const T> of(const std::vector<T>& values) const {
    return values.empty() ? std::span<const T>() : std::span(values).subspan(first, count);
  }
};

/// Runs end between times where they can, since a scan pauses only there.
std::vector<RunRows> cut_runs(const Batch& rows) {
  std::vector<RunRows> runs;
  for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
    const StationNumber station = rows.stations[first];
    end = partition_index(first, std::min(rows.size(), first + Run::max_rows),
                          [&](std::size_t row) { return rows.stations[row] == station; });
    if (end < rows.size() && rows.stations[end] == station &&
        rows.times[first] != rows.times[end]) {
      while (rows.times[end - 1] == rows.times[end]) --end;
    }
    const auto origins = std::span(rows.origins).subspan(first, end - first);
    runs.push_back({first, end - first, WordExtent::of(as_words(origins)).max});
  }
  return runs;
}

WordExtent origin_extent(const std::vector<Origin>& origins, RunRows run) {
  return WordExtent::of(as_words(run.of(origins)));
}

std::int64_t code_of(std::int64_t origin_word) {
  return revision_code(Origin::from_word(origin_word).revision());
}

WordExtent all_origins_extent(const Batch& rows, RunRows run) {
  WordExtent extent = origin_extent(rows.origins, run);
  for (const Column& column : rows.columns) {
    if (column.origins.empty()) continue;
    const WordExtent own = origin_extent(column.origins, run);
    extent = {std::min(extent.min, own.min), std::max(extent.max, own.max)};
  }
  return extent;
}

void put_row_section(std::string& out, const Batch& rows, std::span<const RunRows> runs) {
  const Column* presence = rows.find(presence_column);
  SectionWriter<row_figure::total> section;
  for (const RunRows run : runs) {
    const std::span<const Time> times = run.of(rows.times);
    encode_rows(section.bodies(), times, run.of(rows.origins));
    const std::int64_t shown =
        presence != nullptr ? std::ranges::count_if(run.of(presence->cells), &Cell::is_reported)
                            : 0;
    const bool has_own = presence != nullptr && !presence->origins.empty();
    const std::int64_t newest_row =
        std::max(run.newest_row, has_own ? origin_extent(presence->origins, run).max : 0);
    const WordExtent origins = all_origins_extent(rows, run);
    section.end_run({rows.stations[run.first], std::ssize(times), std::ssize(times) - shown,
                     code_of(origins.min), code_of(origins.max), code_of(newest_row),
                     times.front().key(), times.back().key()});
  }
  section.finish(out);
}

std::optional<Bounds> encode_column(SectionWriter<cell_figure::total>& section, const Batch& rows,
                                    const Column& column, std::span<const RunRows> runs) {
  Bounds bounds;
  bool bounded = true;
  for (const RunRows run : runs) {
    const std::optional<Summary> summary = encode_cells(
        section.bodies(),
        {run.of(column.cells), rows.texts, run.of(column.origins), run.of(rows.origins)});
    const std::int64_t newest =
        column.origins.empty() ? run.newest_row : origin_extent(column.origins, run).max;
    if (summary) {
      section.end_run({code_of(newest), summary->scale, summary->count, summary->min, summary->max,
                       summary->sum});
      bounds.include(summary->bounds());
    } else {
      section.end_run({code_of(newest), cell_figure::no_summary});
      bounded = false;
    }
  }
  return bounded ? std::optional(bounds) : std::nullopt;
}

/// What RowSet reads; nothing for no rows.
std::string encode_row_set(const Batch& rows) {
  if (rows.empty()) return {};
  const std::vector<RunRows> runs = cut_runs(rows);
  std::string sections;
  sections.reserve(rows.size() * (rows.columns.size() + 1));
  put_row_section(sections, rows, runs);

  std::array<std::vector<std::int64_t>, 4> table;
  auto& [ids, offsets, least, greatest] = table;
  SectionWriter<cell_figure::total> section;
  for (const Column& column : rows.columns) {
    if (std::ranges::all_of(column.cells, &Cell::is_absent)) continue;
    const Bounds unknown{Cell(Cell::missing), Cell(Cell::missing)};
    const Bounds bounds = encode_column(section, rows, column, runs).value_or(unknown);
    ids.push_back(column.id);
    offsets.push_back(std::ssize(sections));
    least.push_back(bounds.min.word());
    greatest.push_back(bounds.max.word());
    section.finish(sections);
  }

  std::string index;
  put_varint(index, runs.size());
  put_varint(index, ids.size());
  for (const std::vector<std::int64_t>& values : table) put_packed(index, values);
  std::string out;
  put_index(out, std::move(index));
  return out += sections;
}

EncodedTile encode_tile(const Versions& versions) {
  const WordExtent span = WordExtent::of(as_words(std::span(versions.current.times)));
  EncodedTile tile{{Time::from_key(span.min), Time::from_key(span.max)}, {}};
  const std::string current = encode_row_set(versions.current);
  const std::string past = encode_row_set(versions.past);
  tile.bytes.reserve(current.size() + past.size() + 4 * PackedArray::slack);
  put_sized(tile.bytes, current);
  put_sized(tile.bytes, past);
  tile.bytes.append(PackedArray::slack, '\0');
  return tile;
}

Batch rows_within(const Batch& rows, TimeRange times) {
  std::vector<std::uint32_t> picked;
  for (std::uint32_t row = 0; row < rows.size(); ++row) {
    if (times.contains(rows.times[row])) picked.push_back(row);
  }
  return rows.take(picked);
}

}  // namespace

TileSize::TileSize(std::size_t columns) {
  constexpr std::size_t most_cells = 1U << 22;
  constexpr std::size_t most_rows = 64 * Run::max_rows;
  most = std::clamp(most_cells / (columns + 1), Run::max_rows, most_rows);
  target = most - most / 16;
}

std::vector<EncodedTile> encode_tiles(const Versions& versions, TileSize size) {
  std::vector<EncodedTile> tiles;
  if (versions.current.empty()) return tiles;
  if (versions.current.size() <= size.most) {
    tiles.push_back(encode_tile(versions));
    return tiles;
  }
  std::vector<Time> times = versions.current.times;
  std::ranges::sort(times);
  for (std::span<const Time> left = times; !left.empty();) {
    auto end = left.end();
    if (left.size() > size.most) {
      end = std::ranges::lower_bound(left, std::max(left[size.target], left[0].next()));
    }
    const TimeRange span{left.front(), *std::prev(end)};
    tiles.push_back(
        encode_tile({rows_within(versions.current, span), rows_within(versions.past, span)}));
    left = {end, left.end()};
  }
  return tiles;
}

}  // namespace hymet
