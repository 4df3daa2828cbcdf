#pragma once

// A few 64-bit words that operators treat one by one, for the HYMET_VECTORISED loops that compilers
// do not vectorise by themselves. A comparison gives -1 where it holds, and 0 elsewhere.

#include <cstddef>
#include <cstdint>

namespace hymet {

#ifdef __x86_64__
inline constexpr std::size_t lane_count = 4;
#else
inline constexpr std::size_t lane_count = 2;
#endif

template <class T>
using LanesOf [[gnu::vector_size(lane_count * sizeof(std::uint64_t))]] = T;
using Lanes = LanesOf<std::int64_t>;
using UnsignedLanes = LanesOf<std::uint64_t>;

// Lanes go by reference, since how they are passed by value differs between vector units.

[[gnu::always_inline]] inline void load_lanes(Lanes& lanes, const std::int64_t* from) {
  __builtin_memcpy(&lanes, from, sizeof lanes);
}

[[gnu::always_inline]] inline void store_lanes(const UnsignedLanes& lanes, std::int64_t* to) {
  __builtin_memcpy(to, &lanes, sizeof lanes);
}

/// Sets each lane to make(its number).
template <class Make>
[[gnu::always_inline]] inline void fill_lanes(UnsignedLanes& lanes, Make make) {
#ifdef __x86_64__
  lanes = UnsignedLanes{make(0), make(1), make(2), make(3)};
#else
  lanes = UnsignedLanes{make(0), make(1)};
#endif
}

/// The bits that are set in any lane.
[[gnu::always_inline]] inline std::uint64_t bits_of_any(const UnsignedLanes& lanes) {
  std::uint64_t bits = 0;
#pragma GCC unroll 4
  for (std::size_t lane = 0; lane < lane_count; ++lane) bits |= lanes[lane];
  return bits;
}

}  // namespace hymet
