#include "backends/embedded/tiles/sequence.hpp"

#include <algorithm>

#include "core/words.hpp"

namespace hymet {
namespace {

using Values = std::span<const std::int64_t>;
using Encoding = Sequence::Encoding;

constexpr std::size_t anchor_count(std::size_t values) {
  return (values + Sequence::anchor_stride - 1) / Sequence::anchor_stride;
}

/// The first step is never read, and repeats the second so as not to widen the rest.
HYMET_VECTORISED void take_steps(Values values, std::int64_t* __restrict steps) {
  for (std::size_t i = 1; i < values.size(); ++i) steps[i] = values[i] - values[i - 1];
  steps[0] = steps[1];
}

HYMET_VECTORISED std::size_t count_others(Values values, std::int64_t common) {
  std::size_t others = 0;
  for (const std::int64_t value : values) others += value != common ? 1 : 0;
  return others;
}

/// A guess at the commonest value: one that two of three samples share, or else the least, which
/// is a dry hour's rain.
std::int64_t likely_common(Values values, Extent extent) {
  const std::int64_t middle = values[values.size() / 2];
  if (middle == values.front() || middle == values.back()) return middle;
  return values.front() == values.back() ? values.front() : extent.min;
}

void put_delta(std::string& out, Values values, Values steps, Extent step_extent) {
  std::array<std::int64_t, anchor_count(Run::max_rows)> anchors{};
  const std::size_t count = anchor_count(values.size());
  for (std::size_t i = 0; i < count; ++i) anchors[i] = values[i * Sequence::anchor_stride];
  out += static_cast<char>(Encoding::delta);
  put_packed(out, std::span(anchors).first(count));
  put_packed(out, steps, step_extent);
}

void put_sparse(std::string& out, Values values, std::int64_t common) {
  RunWords others;
  std::array<char, Run::max_rows> places;
  std::size_t count = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    others[count] = values[i];
    places[count] = static_cast<char>(i);
    count += values[i] != common ? 1 : 0;
  }
  out += static_cast<char>(Encoding::sparse);
  put_signed(out, common);
  put_sized(out, {places.data(), count});
  put_packed(out, std::span(others).first(count));
}

}  // namespace

void put_sequence(std::string& out, Values values) {
  constexpr std::size_t header_bits = 24;
  constexpr std::size_t place_bits = 8;
  const Extent extent = Extent::of(values);
  const std::size_t packed_bits = values.size() * extent.width();
  if (packed_bits > header_bits && values.size() > 1) {
    RunWords room;
    take_steps(values, room.data());
    const Values steps = std::span(room).first(values.size());
    const Extent step_extent = Extent::of(steps);
    const std::size_t delta_bits = header_bits + values.size() * step_extent.width() +
                                   anchor_count(values.size()) * extent.width();
    const std::int64_t common = likely_common(values, extent);
    const std::size_t sparse_bits =
        header_bits + count_others(values, common) * (place_bits + extent.width());
    if (sparse_bits < std::min(delta_bits, packed_bits)) {
      put_sparse(out, values, common);
      return;
    }
    if (delta_bits < packed_bits) {
      put_delta(out, values, steps, step_extent);
      return;
    }
  }
  out += static_cast<char>(Encoding::packed);
  put_packed(out, values, extent);
}

[[gnu::flatten]] void Sequence::open(ByteReader& in, std::size_t count) {
  encoding_ = static_cast<Encoding>(in.fixed<std::uint8_t>());
  count_ = count;
  if (encoding_ == Encoding::delta) {
    anchors_.open(in, anchor_count(count));
  } else if (encoding_ == Encoding::sparse) {
    common_ = in.signed_varint();
    const std::string_view places = in.sized();
    places_ = {reinterpret_cast<const std::uint8_t*>(places.data()), places.size()};
    count = places.size();
  } else if (encoding_ != Encoding::packed) {
    throw_damaged("a run has an unknown encoding");
  }
  values_.open(in, count);
}

std::int64_t Sequence::find(std::size_t index) const {
  if (encoding_ == Encoding::sparse) {
    const auto place = std::ranges::lower_bound(places_, index);
    return place != places_.end() && *place == index ? values_[place - places_.begin()] : common_;
  }
  const std::size_t nearest = (index + anchor_stride / 2) / anchor_stride;
  const std::size_t anchor = std::min(nearest, anchor_count(count_) - 1);
  const std::size_t start = anchor * anchor_stride;
  return index >= start ? anchors_[anchor] + values_.sum(start + 1, index + 1)
                        : anchors_[anchor] - values_.sum(index + 1, start + 1);
}

void Sequence::read(std::size_t first, std::span<std::int64_t> out) const {
  if (out.size() == 1) {
    out[0] = (*this)[first];
  } else if (encoding_ == Encoding::sparse) {
    std::ranges::fill(out, common_);
    for (std::size_t i = 0; i < places_.size(); ++i) {
      if (const std::size_t place = places_[i] - first; place < out.size()) out[place] = values_[i];
    }
  } else if (encoding_ == Encoding::packed) {
    values_.read(first, out);
  } else if (!out.empty()) {
    const PackedArray steps = values_;  // a copy that `out` cannot alias
    std::int64_t value = out[0] = (*this)[first];
#pragma GCC unroll 4
    for (std::size_t i = 1; i < out.size(); ++i) out[i] = value += steps[first + i];
  }
}

}  // namespace hymet
