#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "core/bytes.hpp"

namespace hymet {

/// The least and greatest of some integers.
struct WordExtent {
  std::int64_t min = 0;
  std::int64_t max = 0;

  static WordExtent of(std::span<const std::int64_t> values);
  /// How many bits each takes when packed: 0 to 56, or 64.
  unsigned width() const;
};

/// Appends the least value, a width, and each value's excess over the least in that many bits.
void put_packed(std::string& out, std::span<const std::int64_t> values, WordExtent extent);
inline void put_packed(std::string& out, std::span<const std::int64_t> values) {
  put_packed(out, values, WordExtent::of(values));
}

/// Reads in place, and in any order, what put_packed() wrote.
class PackedArray {
 public:
  /// Reads load whole words, so this many bytes after an array must be readable.
  static constexpr std::size_t slack = sizeof(std::uint64_t);

  /// Unusable until it is opened.
  PackedArray() = default;
  PackedArray(ByteReader& in, std::size_t count) { open(in, count); }
  /// Quicker than assigning a new one, whose copy would wait for its fields to be stored.
  [[gnu::always_inline]] void open(ByteReader& in, std::size_t count) {
    base_ = static_cast<std::uint64_t>(in.signed_varint());
    width_ = in.fixed<std::uint8_t>();
    bits_ = in.bytes((count * width_ + 7) / 8).data();
    mask_ = width_ >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << width_) - 1;
  }

  bool is_constant() const { return width_ == 0; }
  std::int64_t operator[](std::size_t index) const {
    const std::size_t bit = index * width_;
    const auto word = load_fixed<std::uint64_t>(bits_ + bit / 8);
    return static_cast<std::int64_t>(base_ + ((word >> (bit % 8)) & mask_));
  }
  [[gnu::always_inline]] void prefetch(std::size_t index) const {
    __builtin_prefetch(bits_ + index * width_ / 8);
  }
  void read(std::size_t first, std::span<std::int64_t> out) const;
  /// Of the values from `first` up to `end`, modulo 2^64.
  std::int64_t sum(std::size_t first, std::size_t end) const {
    std::uint64_t total = base_ * (end - first);
    for (std::size_t bit = first * width_; bit < end * width_; bit += width_) {
      total += (load_fixed<std::uint64_t>(bits_ + bit / 8) >> (bit % 8)) & mask_;
    }
    return static_cast<std::int64_t>(total);
  }

 private:
  // Left uninitialised: reads of single cells open several arrays for each.
  std::uint64_t base_;
  std::size_t width_;
  std::uint64_t mask_;
  const char* bits_;
};

/// The first index in [first, end) of which `is_before` is false; it must be true of all before.
template <class Predicate>
std::size_t partition_index(std::size_t first, std::size_t end, Predicate is_before) {
  while (first < end) {
    const std::size_t middle = first + (end - first) / 2;
    if (is_before(middle)) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return first;
}

}  // namespace hymet
