#include "backends/embedded/tiles/sequence.hpp"

#include <algorithm>

#include "backends/embedded/tiles/row_bits.hpp"
#include "core/words.hpp"

namespace hymet {
namespace {

using Values = std::span<const std::int64_t>;
using Encoding = Sequence::Encoding;

/// The first step is never read, and repeats the second so as not to widen the rest.
HYMET_VECTORISED void take_steps(Values values, std::int64_t* __restrict steps) {
  for (std::size_t i = 1; i < values.size(); ++i) steps[i] = values[i] - values[i - 1];
  steps[0] = steps[1];
}

/// A guess at the commonest value: one that two of three samples share, or else the least, which
/// is a dry hour's rain.
std::int64_t likely_common(Values values, WordExtent extent) {
  const std::int64_t middle = values[values.size() / 2];
  if (middle == values.front() || middle == values.back()) return middle;
  return values.front() == values.back() ? values.front() : extent.min;
}

void put_delta(std::string& out, Values values, Values steps, WordExtent step_extent) {
  std::array<std::int64_t, Sequence::anchor_count(Run::max_rows)> anchors{};
  const std::size_t count = Sequence::anchor_count(values.size());
  for (std::size_t i = 0; i < count; ++i) anchors[i] = values[i * Sequence::anchor_stride];
  out += static_cast<char>(Encoding::delta);
  put_packed(out, std::span(anchors).first(count));
  put_packed(out, steps, step_extent);
}

/// Writes `common`, then the places and values of the listed rows.
void put_listed(std::string& out, Encoding encoding, Values values, std::int64_t common,
                const RowBits& listed) {
  RunWords others;
  std::array<char, Run::max_rows> places;
  std::size_t count = 0;
  listed.for_each([&](std::size_t row) {
    others[count] = values[row];
    places[count++] = static_cast<char>(row);
  });
  out += static_cast<char>(encoding);
  put_signed(out, common);
  put_sized(out, {places.data(), count});
  put_packed(out, std::span(others).first(count));
}

}  // namespace

void put_sequence(std::string& out, Values values) {
  constexpr std::size_t header_bits = 24;
  constexpr std::size_t place_bits = 8;
  const WordExtent extent =
      values.size() == 1 ? WordExtent{values[0], values[0]} : WordExtent::of(values);
  const std::size_t packed_bits = values.size() * extent.width();
  if (packed_bits > header_bits && values.size() > 1) {
    const auto listed_bits = [&](std::size_t count) {
      return header_bits + count * (place_bits + extent.width());
    };
    const std::int64_t common = likely_common(values, extent);
    const RowBits uncommon = RowBits::others(values, common);
    const std::size_t sparse_bits = listed_bits(uncommon.size());
    // This is how most runs' tags are, and no other encoding could save more than a byte or two.
    if (sparse_bits <= std::min(packed_bits, listed_bits(2))) {
      return put_listed(out, Encoding::sparse, values, common, uncommon);
    }
    RunWords room;
    take_steps(values, room.data());
    const Values steps = std::span(room).first(values.size());
    const WordExtent step_extent = WordExtent::of(steps);
    const std::size_t delta_bits = header_bits + values.size() * step_extent.width() +
                                   Sequence::anchor_count(values.size()) * extent.width();
    RowBits changes = RowBits::others(steps, 0);
    changes.erase(0);
    const std::size_t level_bits = listed_bits(changes.size());
    const std::size_t least = std::min({packed_bits, delta_bits, sparse_bits, level_bits});
    if (sparse_bits == least) return put_listed(out, Encoding::sparse, values, common, uncommon);
    if (level_bits == least) return put_listed(out, Encoding::levels, values, values[0], changes);
    if (delta_bits < packed_bits) {
      put_delta(out, values, steps, step_extent);
      return;
    }
  }
  out += static_cast<char>(Encoding::packed);
  put_packed(out, values, extent);
}

HYMET_VECTORISED void Sequence::read(std::size_t first, std::span<std::int64_t> out) const {
  if (out.size() == 1) {
    out[0] = (*this)[first];
  } else if (encoding_ == Encoding::sparse) {
    std::ranges::fill(out, common_);
    for (std::size_t i = 0; i < places_.size(); ++i) {
      if (const std::size_t place = places_[i] - first; place < out.size()) out[place] = values_[i];
    }
  } else if (encoding_ == Encoding::levels) {
    for (std::size_t i = 0, done = 0; done < out.size(); ++i) {
      const std::size_t change = i < places_.size() ? places_[i] : count_;
      const std::size_t end = std::clamp(change, first + done, first + out.size()) - first;
      std::ranges::fill(out.subspan(done, end - done), i == 0 ? common_ : values_[i - 1]);
      done = end;
    }
  } else if (encoding_ == Encoding::packed) {
    values_.read(first, out);
  } else if (!out.empty()) {
    values_.read(first, out);
    std::int64_t value = out[0] = (*this)[first];
#pragma GCC unroll 4
    for (std::size_t i = 1; i < out.size(); ++i) out[i] = value += out[i];
  }
}

}  // namespace hymet
