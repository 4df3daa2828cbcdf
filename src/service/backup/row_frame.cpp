#include "service/backup/row_frame.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/words.hpp"
#include "formats/packed_array.hpp"

namespace hymet::backup {
namespace {

constexpr std::size_t group_size = 256;
using Group = std::array<std::int64_t, group_size>;

/// Each group of numbers is packed as it is or as its steps, whichever is narrower.
void put_numbers(std::string& out, std::span<const std::int64_t> numbers) {
  Group steps;
  for (std::size_t first = 0; first < numbers.size(); first += group_size) {
    const auto group = numbers.subspan(first, std::min(group_size, numbers.size() - first));
    std::adjacent_difference(group.begin(), group.end(), steps.begin());
    const auto later = std::span(steps).subspan(1, group.size() - 1);
    const WordExtent plain = WordExtent::of(group);
    const WordExtent stepped = later.empty() ? plain : WordExtent::of(later);
    const bool takes_steps = stepped.width() < plain.width();
    put_varint(out, takes_steps ? 1 : 0);
    if (takes_steps) put_signed(out, group[0]);
    put_packed(out, takes_steps ? later : group, takes_steps ? stepped : plain);
  }
}

void read_numbers(ByteReader& in, std::span<std::int64_t> numbers) {
  for (std::size_t first = 0; first < numbers.size(); first += group_size) {
    const auto group = numbers.subspan(first, std::min(group_size, numbers.size() - first));
    if (in.varint() == 0) {
      PackedArray(in, group.size()).read(0, group);
      continue;
    }
    group[0] = in.signed_varint();
    PackedArray(in, group.size() - 1).read(0, group.subspan(1));
    std::partial_sum(group.begin(), group.end(), group.begin());
  }
}

void put_cells(std::string& out, std::span<const Cell> cells, const TextPool& texts,
               std::vector<std::int64_t>& numbers) {
  std::ranges::transform(cells, numbers.begin(), [](Cell cell) { return cell.tag(); });
  put_numbers(out, numbers);
  // A cell with no payload repeats the one before, which keeps the steps small.
  std::int64_t last = 0;
  std::ranges::transform(cells, numbers.begin(), [&](Cell cell) {
    return last = cell.tag() >= Cell::whole && cell.tag() < Cell::missing ? cell.payload() : last;
  });
  put_numbers(out, numbers);
  if (texts.empty()) return;
  for (const Cell cell : cells) {
    if (cell.is_pooled()) put_sized(out, texts.entry(cell));
  }
}

void read_cells(ByteReader& in, std::span<Cell> cells, TextPool& texts,
                std::vector<std::int64_t>& tags) {
  read_numbers(in, tags);
  read_numbers(in, as_words(cells));
  for (std::size_t row = 0; row < cells.size(); ++row) {
    const auto tag = static_cast<Cell::Tag>(tags[row]);
    const bool has_payload = tag >= Cell::whole && tag < Cell::missing;
    cells[row] = tag >= Cell::text ? texts.add(tag, in.sized())
                                   : Cell(tag, has_payload ? cells[row].word() : 0);
  }
}

/// A back end may leave the origins of later commits on cells that it has hidden.
void forget_unused_origins(Batch& versions, Revision newest) {
  for (Origin& origin : versions.origins) {
    if (origin.revision() > newest) origin = origin.at(newest);
  }
  for (Column& column : versions.columns) {
    for (std::size_t row = 0; row < column.origins.size(); ++row) {
      if (is_key(column.id) || column.cells[row].is_absent())
        column.origins[row] = versions.origins[row];
    }
    if (column.origins == versions.origins) column.origins.clear();
  }
}

}  // namespace

std::string encode_rows(Batch versions, Revision newest) {
  std::erase_if(versions.columns, [](const Column& column) {
    return std::ranges::all_of(column.cells, &Cell::is_absent);
  });
  forget_unused_origins(versions, newest);
  std::string out;
  put_varint(out, versions.size());
  std::vector<std::int64_t> numbers(versions.stations.begin(), versions.stations.end());
  put_numbers(out, numbers);
  put_numbers(out, as_words(std::span(versions.times)));
  put_numbers(out, as_words(std::span(versions.origins)));
  for (const Column& column : versions.columns) {
    put_varint(out, column.id);
    put_cells(out, column.cells, versions.texts, numbers);
    put_varint(out, column.origins.empty() ? 0 : 1);
    put_numbers(out, as_words(std::span(column.origins)));
  }
  return out;
}

Batch decode_rows(std::string_view content) {
  ByteReader in(content);
  const std::size_t rows = in.varint();
  if (rows / group_size > content.size()) throw_damaged("a frame has too many rows");
  std::vector<std::int64_t> numbers(rows);
  read_numbers(in, numbers);
  Batch versions;
  versions.stations.assign(numbers.begin(), numbers.end());
  versions.times.resize(rows);
  read_numbers(in, as_words(std::span(versions.times)));
  versions.origins.resize(rows);
  read_numbers(in, as_words(std::span(versions.origins)));
  while (!in.empty()) {
    Column& column = versions.column(static_cast<ColumnId>(in.varint()));
    read_cells(in, column.cells, versions.texts, numbers);
    column.origins.resize(in.varint() != 0 ? rows : 0);
    read_numbers(in, as_words(std::span(column.origins)));
  }
  return versions;
}

}  // namespace hymet::backup
