#include "observations/merge/staged_rows.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/words.hpp"

namespace hymet {
namespace {

constexpr std::size_t most_held_rows = 16'384;
constexpr std::size_t most_held_cells = 1U << 21;
constexpr std::size_t most_held_text = 1U << 24;

std::vector<std::uint32_t> block_and_time_order(const Batch& rows) {
  std::vector<std::uint32_t> next(block_of(std::ranges::max(rows.stations)) + 2);
  for (const StationNumber station : rows.stations) ++next[block_of(station) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<std::uint32_t> order(rows.size());
  for (std::uint32_t row = 0; row < order.size(); ++row) {
    order[next[block_of(rows.stations[row])]++] = row;
  }
  const auto earlier = [&](std::uint32_t a, std::uint32_t b) {
    return rows.times[a] < rows.times[b];
  };
  auto first = order.begin();
  for (const std::uint32_t end : next) {
    const auto last = order.begin() + end;
    if (!std::is_sorted(first, last, earlier)) std::stable_sort(first, last, earlier);
    first = last;
  }
  return order;
}

/// The bytes that Segment::open() reads.
std::string pack_segment(const Batch& rows, std::span<const std::uint32_t> order) {
  std::string out;
  out.reserve(rows.size() * (rows.columns.size() * 3 + 16));
  std::vector<std::int64_t> words(rows.size());
  const auto put = [&](const auto& values) {
    std::ranges::transform(order, words.begin(), [&](std::uint32_t row) {
      return static_cast<std::int64_t>(values[row]);
    });
    put_packed(out, words);
  };
  put(rows.stations);
  put(as_words(std::span(rows.times)));
  put(as_words(std::span(rows.origins)));
  if (rows.lines.empty()) {
    put_packed(out, {});
  } else {
    put(rows.lines);
  }
  put_varint(out, rows.columns.size());
  for (const Column& column : rows.columns) {
    put_varint(out, column.id);
    put(as_words(std::span(column.cells)));
    put_varint(out, column.origins.size());
    if (!column.origins.empty()) put(as_words(std::span(column.origins)));
  }

  std::string texts;
  words.assign(1, 0);
  for (std::size_t index = 0; index < rows.texts.size(); ++index) {
    texts += rows.texts.entry(Cell(Cell::text, static_cast<std::int64_t>(index)));
    words.push_back(static_cast<std::int64_t>(texts.size()));
  }
  put_varint(out, words.size());
  put_packed(out, words);
  put_sized(out, texts);
  out.append(PackedArray::slack, '\0');
  return out;
}

template <class T>
std::span<T> grow(std::vector<T>& values, std::size_t start, std::size_t count) {
  values.resize(start + count);
  return std::span(values).subspan(start);
}

}  // namespace

void StagedRows::Segment::open(ByteReader in) {
  for (PackedArray* array : {&stations, &times, &origins, &lines}) array->open(in, rows);
  columns.resize(in.varint());
  for (PackedColumn& column : columns) {
    column.id = static_cast<ColumnId>(in.varint());
    column.cells = PackedArray(in, rows);
    if (in.varint() != 0) column.origins.emplace(in, rows);
  }
  const std::size_t text_bounds = in.varint();
  has_texts = text_bounds > 1;
  text_ends = PackedArray(in, text_bounds);
  texts = in.sized();
}

void StagedRows::Segment::append_to(Batch& out, std::size_t first, std::size_t end) const {
  const std::size_t start = out.size();
  const std::size_t count = end - first;
  for (std::size_t row = first; row < end; ++row) {
    out.stations.push_back(static_cast<StationNumber>(stations[row]));
  }
  times.read(first, as_words(grow(out.times, start, count)));
  origins.read(first, as_words(grow(out.origins, start, count)));
  lines.read(first, as_words(grow(out.lines, start, count)));
  for (const PackedColumn& packed : columns) {
    Column& column = out.column(packed.id);
    column.cells.reserve(out.times.capacity());
    const std::span<Cell> cells = grow(column.cells, start, count);
    packed.cells.read(first, as_words(cells));
    if (has_texts) {
      for (Cell& cell : cells) {
        if (!cell.is_pooled()) continue;
        const auto index = static_cast<std::size_t>(cell.payload());
        cell = out.texts.add(
            cell.tag(), {texts.data() + text_ends[index], texts.data() + text_ends[index + 1]});
      }
    }
    if (packed.origins) {
      if (column.origins.empty()) column.origins = out.origins;
      packed.origins->read(first, as_words(grow(column.origins, start, count)));
    }
  }
  out.fill_columns();
}

void StagedRows::add(const Batch& rows) {
  if (rows.empty()) return;
  {
    const std::scoped_lock lock(mutex_);
    size_ += rows.size();
    const std::size_t width = std::max(rows.columns.size(), held_.columns.size());
    if (!file_ && size_ <= most_held_rows && size_ * width <= most_held_cells &&
        held_.texts.byte_size() + rows.texts.byte_size() <= most_held_text) {
      held_.append(rows);
      held_.lines.resize(held_.size());
      return;
    }
  }
  spill(rows);
}

void StagedRows::spill(const Batch& rows) {
  const std::vector<std::uint32_t> order = block_and_time_order(rows);
  const std::string bytes = pack_segment(rows, order);
  const auto block_at = [&](std::size_t place) { return block_of(rows.stations[order[place]]); };

  std::unique_lock lock(mutex_);
  const File& file = file_ ? *file_ : file_.emplace(File::temporary(scratch_));
  const std::uint64_t offset = std::exchange(file_size_, file_size_ + bytes.size());
  for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
    end = partition_index(first, order.size(),
                          [&](std::size_t place) { return block_at(place) == block_at(first); });
    fragments_[block_at(first)].push_back(
        {segments_.size(), first, end, {rows.times[order[first]], rows.times[order[end - 1]]}});
  }
  segments_.push_back({offset, rows.size()});
  lock.unlock();
  file.write_at(offset, bytes);
}

void StagedRows::index() {
  if (!held_.empty()) spill(std::exchange(held_, {}));
  if (!file_ || mapped_) return;
  const std::string_view bytes = mapped_.emplace(*file_).bytes();
  for (Segment& segment : segments_) segment.open(ByteReader(bytes.substr(segment.offset)));
}

std::vector<BlockNumber> StagedRows::blocks() const {
  std::vector<BlockNumber> blocks;
  blocks.reserve(fragments_.size());
  for (const auto& [block, fragments] : fragments_) blocks.push_back(block);
  return blocks;
}

std::vector<Time> StagedRows::sample_times(BlockNumber block) const {
  std::vector<Time> sample;
  std::size_t skip = 0;
  for (const Fragment& fragment : fragments_.at(block)) {
    std::size_t row = fragment.first + skip;
    for (; row < fragment.end; row += sample_stride) {
      sample.push_back(Time::from_key(segments_[fragment.segment].times[row]));
    }
    skip = row - fragment.end;
  }
  std::ranges::sort(sample);
  return sample;
}

std::size_t StagedRows::first_not_before(const Fragment& fragment, Time time) const {
  if (time <= fragment.span.first) return fragment.first;
  if (time > fragment.span.last) return fragment.end;
  const PackedArray& times = segments_[fragment.segment].times;
  return partition_index(fragment.first, fragment.end,
                         [&](std::size_t row) { return times[row] < time.key(); });
}

std::optional<Time> StagedRows::next_time(BlockNumber block, Time time) const {
  std::optional<Time> next;
  for (const Fragment& fragment : fragments_.at(block)) {
    const std::size_t row = first_not_before(fragment, time);
    if (row == fragment.end) continue;
    const Time found = Time::from_key(segments_[fragment.segment].times[row]);
    next = std::min(next.value_or(found), found);
  }
  return next;
}

Batch StagedRows::read(BlockNumber block, TimeRange times) const {
  std::vector<Fragment> pieces;
  std::size_t rows = 0;
  for (const Fragment& fragment : fragments_.at(block)) {
    if (!fragment.span.overlaps(times)) continue;
    pieces.push_back({fragment.segment, first_not_before(fragment, times.first),
                      first_not_before(fragment, times.last.next())});
    rows += pieces.back().end - pieces.back().first;
  }
  Batch out;
  out.reserve(rows);
  for (const Fragment& piece : pieces)
    segments_[piece.segment].append_to(out, piece.first, piece.end);
  return out;
}

void StagedRows::for_each_batch(const std::function<void(Batch)>& visit) const {
  for (const Segment& segment : segments_) {
    Batch rows;
    segment.append_to(rows, 0, segment.rows);
    visit(std::move(rows));
  }
}

}  // namespace hymet
