#include "observations/merge/staged_rows.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "observations/merge/staged_segment.hpp"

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

}  // namespace

StagedRows::StagedRows(std::filesystem::path scratch) : scratch_(std::move(scratch)) {}

StagedRows::~StagedRows() = default;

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
  const std::string bytes = StagedSegment::pack(rows, order);
  const auto block_at = [&](std::size_t place) { return block_of(rows.stations[order[place]]); };

  std::unique_lock lock(mutex_);
  const File& file = file_ ? *file_ : file_.emplace(File::temporary(scratch_));
  const std::uint64_t offset = std::exchange(file_size_, file_size_ + bytes.size());
  for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
    end = partition_index(first, order.size(),
                          [&](std::size_t place) { return block_at(place) == block_at(first); });
    fragments_[block_at(first)].push_back(
        {offsets_.size(), first, end, {rows.times[order[first]], rows.times[order[end - 1]]}});
  }
  offsets_.push_back(offset);
  lock.unlock();
  file.write_at(offset, bytes);
}

void StagedRows::index() {
  if (!held_.empty()) spill(std::exchange(held_, {}));
  if (!file_ || mapped_) return;
  const std::string_view bytes = mapped_.emplace(*file_).bytes();
  for (const std::uint64_t offset : offsets_)
    segments_.emplace_back(ByteReader(bytes.substr(offset)));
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
      sample.push_back(segments_[fragment.segment].time(row));
    }
    skip = row - fragment.end;
  }
  std::ranges::sort(sample);
  return sample;
}

std::size_t StagedRows::first_not_before(const Fragment& fragment, Time time) const {
  if (time <= fragment.span.first) return fragment.first;
  if (time > fragment.span.last) return fragment.end;
  const StagedSegment& segment = segments_[fragment.segment];
  return partition_index(fragment.first, fragment.end,
                         [&](std::size_t row) { return segment.time(row) < time; });
}

std::optional<Time> StagedRows::next_time(BlockNumber block, Time time) const {
  std::optional<Time> next;
  for (const Fragment& fragment : fragments_.at(block)) {
    const std::size_t row = first_not_before(fragment, time);
    if (row == fragment.end) continue;
    const Time found = segments_[fragment.segment].time(row);
    next = std::min(next.value_or(found), found);
  }
  return next;
}

Batch StagedRows::read(BlockNumber block, TimeRange times) const {
  std::vector<StagedSegment::Stretch> stretches;
  for (const Fragment& fragment : fragments_.at(block)) {
    if (!fragment.span.overlaps(times)) continue;
    const std::size_t first = first_not_before(fragment, times.first);
    const std::size_t end = first_not_before(fragment, times.last.next());
    if (first < end) stretches.push_back({&segments_[fragment.segment], first, end});
  }
  return StagedSegment::unpack(stretches);
}

void StagedRows::for_each_batch(const std::function<void(Batch)>& visit) const {
  for (const StagedSegment& segment : segments_) {
    const StagedSegment::Stretch whole{&segment, 0, segment.size()};
    visit(StagedSegment::unpack({&whole, 1}));
  }
}

}  // namespace hymet
