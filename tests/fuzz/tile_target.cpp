// Checksums would turn nearly all random bytes away at the door. So the input spells rows, which
// must come back from their tile, and then damage to that tile, which must be noticed or harmless.

#include <algorithm>

#include "backends/embedded/tiles/row_set.hpp"
#include "backends/embedded/tiles/tile_writer.hpp"
#include "core/bytes.hpp"
#include "fuzz/targets.hpp"

namespace hymet::fuzz {
namespace {

constexpr Revision tile_revision = 300;
constexpr std::array columns{element_column(0), element_column(1)};

Cell take_cell(ByteReader& in, TextPool& texts) {
  const auto tag = static_cast<Cell::Tag>(in.fixed<std::uint8_t>() % Cell::noted);
  if (tag == Cell::text) return texts.add_text(in.sized());
  if (tag < Cell::whole || tag >= Cell::missing) return Cell(tag);
  return Cell(tag, in.signed_varint() % Cell::max_mantissa);
}

Batch take_rows(ByteReader in) {
  Batch rows;
  for (const ColumnId id : columns) rows.column(id);
  StationNumber station = 0;
  for (Micros time = 0; !in.empty();) {
    const auto head = in.fixed<std::uint8_t>();
    if (head == 0xFF && station < 63) ++station;
    time +=
        1 + static_cast<Micros>(in.varint() % (1U << 20)) * (head % 2 == 0 ? micros_per_minute : 1);
    rows.stations.push_back(station);
    rows.times.push_back(Time::instant(time));
    rows.origins.push_back(Origin().at(1 + head / 64));
    for (Column& column : rows.columns) column.cells.push_back(take_cell(in, rows.texts));
  }
  return rows;
}

void require_rows(std::string_view tile, const Batch& rows) {
  RowSet stored(tile, RowSet::Part::current, tile_revision, columns);
  Batch read;
  for (std::size_t run = 0; run < stored.runs().end; ++run) stored.append_to(read, run, {});
  read.fill_columns();
  require(
      read.stations == rows.stations && read.times == rows.times && read.origins == rows.origins,
      "the rows come back");
  for (const Column& column : rows.columns) {
    const auto is_same = [&](Cell a, Cell b) { return compare(a, rows.texts, b, read.texts) == 0; };
    require(std::ranges::equal(column.cells, read.column(column.id).cells, is_same),
            "the cells come back");
  }
}

}  // namespace

void code_tile(std::string_view input) {
  ByteReader in(input);
  const auto place = in.fixed<std::uint16_t>();
  const std::string_view damage = in.sized();
  const Batch rows = take_rows(in);
  const std::vector<EncodedTile> tiles = encode_tiles({rows, {}}, TileSize(columns.size()));
  if (tiles.size() != 1) return;
  // A vector has no spare room, so the address sanitiser sees any read past the end.
  std::vector<char> tile(tiles[0].bytes.begin(), tiles[0].bytes.end());
  try {
    require_rows({tile.data(), tile.size()}, rows);
  } catch (const Error& error) {
    require(false, error.what());
  }
  for (std::size_t i = 0; i < damage.size(); ++i) tile[(place + i) % tile.size()] ^= damage[i];
  require_rows({tile.data(), tile.size()}, rows);
}

}  // namespace hymet::fuzz
