#include "observations/merge/staged_segment.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <map>
#include <ranges>

#include "core/words.hpp"

namespace hymet {
namespace {

using Words = std::span<std::int64_t>;

/// Of the words other than 0. If there are none, `least` is the greater.
struct Spread {
  std::int64_t least;
  std::int64_t greatest;
  std::uint64_t varying_bits;
  bool has_zero;
};

HYMET_VECTORISED Spread spread_of(std::span<const std::int64_t> words) {
  using Limits = std::numeric_limits<std::int64_t>;
  std::int64_t least = Limits::max();
  std::int64_t greatest = Limits::min();
  std::int64_t in_any = 0;
  std::int64_t in_all = -1;
  std::int64_t zeros = 0;
  for (const std::int64_t word : words) {
    const std::int64_t is_zero = word == 0 ? -1 : 0;
    least = std::min(least, word | (is_zero & Limits::max()));
    greatest = std::max(greatest, word | (is_zero & Limits::min()));
    in_any |= word;
    in_all &= word | is_zero;
    zeros |= is_zero;
  }
  return {least, greatest, static_cast<std::uint64_t>(in_any ^ in_all), zeros != 0};
}

HYMET_VECTORISED void turn_into_codes(Words words, std::uint64_t base, std::uint64_t shift) {
  for (std::int64_t& word : words) {
    word = static_cast<std::int64_t>(((word - base) >> shift) & (word != 0 ? ~0ULL : 0));
  }
}

/// Makes `to` the `words` in the given order, without clearing it first.
template <class T>
void assign_picked(std::vector<T>& to, std::span<const std::int64_t> words,
                   std::span<const std::uint32_t> order) {
  const auto* from = reinterpret_cast<const T*>(words.data());
  const auto picked =
      order | std::views::transform([from](std::uint32_t row) -> const T& { return from[row]; });
  to.assign(picked.begin(), picked.end());
}

}  // namespace

void StagedWords::put(std::string& out, std::span<const std::int64_t> words,
                      std::span<const std::uint32_t> order, std::vector<std::int64_t>& room) {
  const Spread spread = spread_of(words);
  const std::uint64_t shift = std::countr_zero(spread.varying_bits) % 64;
  const std::uint64_t base = spread.least - (std::uint64_t{1} << shift);
  WordExtent codes;
  if (spread.least <= spread.greatest) {
    codes = {spread.has_zero ? 0 : 1, static_cast<std::int64_t>((spread.greatest - base) >> shift)};
  }
  if (codes.width() != 0) {
    assign_picked(room, words, order);
    turn_into_codes(room, base, shift);
  }
  put_varint(out, base);
  put_varint(out, shift);
  put_packed(out, room, codes);
}

HYMET_VECTORISED void StagedWords::read(std::size_t first, Words out) const {
  codes_.read(first, out);
  const StagedWords own = *this;  // a copy that `out` cannot alias
  for (std::int64_t& word : out) word = own.word_of(word);
}

void StagedWords::prefetch(std::size_t first, std::size_t count) const {
  constexpr std::size_t usual_in_a_line = 40;
  for (std::size_t i = 0; i < count + usual_in_a_line; i += usual_in_a_line)
    codes_.prefetch(first + i);
}

std::string StagedSegment::pack(const Batch& rows, std::span<const std::uint32_t> order) {
  std::string out;
  out.reserve(rows.size() * (rows.columns.size() * 2 + 16));
  std::vector<std::int64_t> room;
  const auto put = [&](const auto& values) {
    StagedWords::put(out, as_words(std::span(values)), order, room);
  };
  put_varint(out, rows.size());
  put(std::vector<std::int64_t>(rows.stations.begin(), rows.stations.end()));
  put(rows.times);
  put(rows.origins);
  put(rows.lines);

  std::string texts;
  std::vector<std::int64_t> ends{0};
  for (std::size_t index = 0; index < rows.texts.size(); ++index) {
    texts += rows.texts.entry(Cell(Cell::text, static_cast<std::int64_t>(index)));
    ends.push_back(std::ssize(texts));
  }
  put_varint(out, rows.texts.size());
  put_packed(out, ends);
  put_sized(out, texts);

  put_varint(out, rows.columns.size());
  for (const Column& column : rows.columns) {
    put_varint(out, column.id);
    put(column.cells);
    put_varint(out, column.origins.size());
    if (!column.origins.empty()) put(column.origins);
  }
  out.append(PackedArray::slack, '\0');
  return out;
}

StagedSegment::StagedSegment(ByteReader in)
    : rows_(in.varint()),
      stations_(in, rows_),
      times_(in, rows_),
      origins_(in, rows_),
      lines_(in, rows_),
      text_count_(in.varint()),
      text_ends_(in, text_count_ + 1),
      texts_(in.sized()) {
  const std::size_t columns = in.varint();
  columns_.reserve(columns);
  while (columns_.size() < columns) {
    columns_.push_back({static_cast<ColumnId>(in.varint()), {in, rows_}});
    if (in.varint() != 0) columns_.back().origins.emplace(in, rows_);
  }
}

const StagedSegment::PackedColumn* StagedSegment::find(ColumnId id) const {
  const auto found = std::ranges::lower_bound(columns_, id, {}, &PackedColumn::id);
  return found != columns_.end() && found->id == id ? &*found : nullptr;
}

void StagedSegment::read_cells(ColumnId id, std::size_t first, Words out, TextPool& texts) const {
  const PackedColumn* column = find(id);
  if (column == nullptr) {
    std::ranges::fill(out, 0);
    return;
  }
  if (column != &columns_.back()) column[1].cells.prefetch(first, out.size());
  column->cells.read(first, out);
  if (text_count_ == 0) return;
  for (std::int64_t& word : out) {
    const Cell cell = Cell::from_word(word);
    if (!cell.is_pooled()) continue;
    const auto index = static_cast<std::size_t>(cell.payload());
    word = texts
               .add(cell.tag(),
                    {texts_.data() + text_ends_[index], texts_.data() + text_ends_[index + 1]})
               .word();
  }
}

const StagedWords& StagedSegment::origins_of(ColumnId id) const {
  const PackedColumn* column = find(id);
  return column != nullptr && column->origins ? *column->origins : origins_;
}

Batch StagedSegment::unpack(std::span<const Stretch> stretches) {
  std::size_t rows = 0;
  std::map<ColumnId, bool> has_own_origins;
  for (const auto& [segment, first, end] : stretches) {
    rows += end - first;
    auto next = has_own_origins.begin();
    for (const PackedColumn& column : segment->columns_) {
      next = has_own_origins.try_emplace(next, column.id);
      (next++)->second |= column.origins.has_value();
    }
  }

  // Each column is unpacked into the same room, which stays in the processor's cache, and is
  // copied from there in order.
  std::vector<std::int64_t> room(rows);
  const auto fill_room = [&](auto read) {
    Words left = room;
    for (const auto& [segment, first, end] : stretches) {
      read(*segment, first, left.first(end - first));
      left = left.subspan(end - first);
    }
    return std::span<const std::int64_t>(room);
  };
  const auto words_of = [&](StagedWords StagedSegment::* member) {
    return fill_room([&](const StagedSegment& from, std::size_t first, Words to) {
      (from.*member).read(first, to);
    });
  };

  Batch out;
  const auto stations = words_of(&StagedSegment::stations_);
  const std::vector<StationNumber> unsorted(stations.begin(), stations.end());
  out.stations = unsorted;
  out.times.resize(rows);
  std::ranges::transform(words_of(&StagedSegment::times_), out.times.begin(), Time::from_key);
  const std::vector<std::uint32_t> order = key_order(out);
  std::ranges::transform(order, out.stations.begin(), [&](auto row) { return unsorted[row]; });
  assign_picked(out.times, room, order);
  assign_picked(out.origins, words_of(&StagedSegment::origins_), order);
  assign_picked(out.lines, words_of(&StagedSegment::lines_), order);

  out.columns.reserve(has_own_origins.size() + 1);
  for (const auto& [id, has_origins] : has_own_origins) {
    Column& column = out.columns.emplace_back(Column{id});
    fill_room([&](const StagedSegment& from, std::size_t first, Words to) {
      from.read_cells(column.id, first, to, out.texts);
    });
    assign_picked(column.cells, room, order);
    if (!has_origins) continue;
    fill_room([&](const StagedSegment& from, std::size_t first, Words to) {
      from.origins_of(column.id).read(first, to);
    });
    assign_picked(column.origins, room, order);
  }
  return out;
}

}  // namespace hymet
