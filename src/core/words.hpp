#pragma once

// Cells, times and origins as the 64-bit words that they are, for loops over many of them.

#include <cstdint>
#include <span>
#include <type_traits>

#include "core/cell.hpp"

/// Marks a simple loop to be compiled once for each width of vector unit, chosen at start-up.
#if defined(__x86_64__) && !defined(__clang__)
#define HYMET_VECTORISED [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define HYMET_VECTORISED
#endif

namespace hymet {

template <class T>
auto as_words(std::span<T> values) {
  static_assert(sizeof(T) == sizeof(std::int64_t) && std::is_standard_layout_v<T>);
  using Word = std::conditional_t<std::is_const_v<T>, const std::int64_t, std::int64_t>;
  return std::span(reinterpret_cast<Word*>(values.data()), values.size());
}

/// A set of tags, one bit each.
using TagSet = std::uint64_t;

constexpr TagSet tag_bit(std::int64_t tag) { return TagSet{1} << tag; }
inline constexpr TagSet number_tags = tag_bit(Cell::missing) - tag_bit(Cell::whole);
inline constexpr TagSet pooled_tags = tag_bit(Cell::text) | tag_bit(Cell::noted);

struct Census {
  TagSet tags = 0;
  std::uint64_t absent = 0;
};
Census take_census(std::span<const Cell> cells);

}  // namespace hymet
