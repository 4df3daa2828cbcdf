#include "formats/packed_array.hpp"

#include <algorithm>
#include <bit>

#include "core/lanes.hpp"
#include "core/words.hpp"

namespace hymet {
namespace {

/// A value of up to this width fits one word together with the seven bits before it.
constexpr unsigned widest_unaligned = 56;

/// Packs `Group` values at a time, which must fit widest_unaligned bits together.
template <std::size_t Group>
[[gnu::always_inline]] inline void pack_groups(std::span<const std::int64_t> values,
                                               std::uint64_t base, unsigned width, char* out) {
  std::uint64_t pending = 0;
  unsigned pending_bits = 0;
  const auto put = [&](const std::int64_t* group, unsigned count) {
    std::uint64_t bits = 0;
#pragma GCC unroll 8
    for (unsigned i = 0; i < count; ++i) {
      bits |= (static_cast<std::uint64_t>(group[i]) - base) << (i * width);
    }
    pending |= bits << pending_bits;
    std::memcpy(out, &pending, sizeof pending);
    pending_bits += count * width;
    out += pending_bits / 8;
    pending >>= pending_bits & ~7U;
    pending_bits %= 8;
  };
  std::size_t done = 0;
  for (; done + Group <= values.size(); done += Group) put(&values[done], Group);
  for (; done < values.size(); ++done) put(&values[done], 1);
}

HYMET_VECTORISED void pack(std::span<const std::int64_t> values, std::uint64_t base, unsigned width,
                           char* out) {
  if (width * 4 <= widest_unaligned) {
    pack_groups<4>(values, base, width, out);
  } else if (width * 2 <= widest_unaligned) {
    pack_groups<2>(values, base, width, out);
  } else if (width <= widest_unaligned) {
    pack_groups<1>(values, base, width, out);
  } else {
    for (const std::int64_t value : values) {
      const std::uint64_t excess = static_cast<std::uint64_t>(value) - base;
      out = std::copy_n(reinterpret_cast<const char*>(&excess), sizeof excess, out);
    }
  }
}

HYMET_VECTORISED WordExtent find_extent(std::span<const std::int64_t> values) {
  // The two halves are taken side by side, since each step waits for the one before it.
  const std::size_t half = values.size() / 2;
  WordExtent front{values.back(), values.back()};
  WordExtent back = front;
  for (std::size_t i = 0; i < half; ++i) {
    front = {std::min(front.min, values[i]), std::max(front.max, values[i])};
    back = {std::min(back.min, values[half + i]), std::max(back.max, values[half + i])};
  }
  return {std::min(front.min, back.min), std::max(front.max, back.max)};
}

}  // namespace

WordExtent WordExtent::of(std::span<const std::int64_t> values) {
  return values.empty() ? WordExtent() : find_extent(values);
}

unsigned WordExtent::width() const {
  const auto bits = static_cast<unsigned>(
      std::bit_width(static_cast<std::uint64_t>(max) - static_cast<std::uint64_t>(min)));
  return bits > widest_unaligned ? 64 : bits;
}

void put_packed(std::string& out, std::span<const std::int64_t> values, WordExtent extent) {
  const unsigned width = extent.width();
  put_signed(out, extent.min);
  out += static_cast<char>(width);
  if (width == 0) return;
  const std::size_t start = out.size();
  const std::size_t end = start + (values.size() * width + 7) / 8;
  out.resize(end + PackedArray::slack);
  pack(values, static_cast<std::uint64_t>(extent.min), width, &out[start]);
  out.resize(end);
}

HYMET_VECTORISED void PackedArray::read(std::size_t first, std::span<std::int64_t> out) const {
  const PackedArray own = *this;  // a copy that `out` cannot alias
  std::size_t done = 0;
  if (own.width_ * lane_count <= widest_unaligned) {
    // One word holds a value for each lane.
    UnsignedLanes shifts;
    fill_lanes(shifts, [&](std::size_t lane) { return lane * own.width_; });
    for (; done + lane_count <= out.size(); done += lane_count) {
      const std::size_t bit = (first + done) * own.width_;
      const std::uint64_t word = load_fixed<std::uint64_t>(own.bits_ + bit / 8) >> bit % 8;
      store_lanes((((UnsignedLanes{} + word) >> shifts) & own.mask_) + own.base_, &out[done]);
    }
  }
#pragma GCC unroll 4
  for (std::size_t i = done; i < out.size(); ++i) out[i] = own[first + i];
}

}  // namespace hymet
