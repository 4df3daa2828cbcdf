#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "core/error.hpp"

namespace hymet {

static_assert(std::endian::native == std::endian::little, "stored formats are little-endian");

template <std::integral T>
T load_fixed(const char* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

template <std::integral T>
void put_fixed(std::string& out, T value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

/// Big-endian with the sign bit flipped, so that bytes order as the numbers do: for keys.
template <std::integral T>
void put_ordered(std::string& out, T value) {
  auto bits = static_cast<std::make_unsigned_t<T>>(value);
  if constexpr (std::is_signed_v<T>) bits ^= decltype(bits){1} << (sizeof bits * 8 - 1);
  for (int byte = sizeof bits - 1; byte >= 0; --byte) out += static_cast<char>(bits >> (byte * 8));
}

/// Seven bits a byte, lowest first.
inline void put_varint(std::string& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

/// A zigzag varint, which is also Avro's `long`.
inline void put_signed(std::string& out, std::int64_t value) {
  put_varint(out,
             (static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63));
}

inline void put_sized(std::string& out, std::string_view bytes) {
  put_varint(out, bytes.size());
  out += bytes;
}

/// Reads what the put_ functions wrote. Throws Fault::damaged rather than pass the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : at_(bytes.data()), end_(at_ + bytes.size()) {}

  bool empty() const { return at_ == end_; }
  std::string_view rest() const { return {at_, static_cast<std::size_t>(end_ - at_)}; }

  std::string_view bytes(std::uint64_t count) {
    if (count > rest().size()) throw_damaged("a record ends too soon");
    at_ += count;
    return {at_ - count, count};
  }
  template <std::integral T>
  T fixed() {
    return load_fixed<T>(bytes(sizeof(T)).data());
  }
  template <std::integral T>
  T ordered() {
    std::make_unsigned_t<T> bits = 0;
    for (const char byte : bytes(sizeof(T))) bits = (bits << 8) | static_cast<std::uint8_t>(byte);
    if constexpr (std::is_signed_v<T>) bits ^= decltype(bits){1} << (sizeof bits * 8 - 1);
    return static_cast<T>(bits);
  }
  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = fixed<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    throw_damaged("a number is too long");
  }
  std::int64_t signed_varint() {
    const std::uint64_t zigzag = varint();
    return static_cast<std::int64_t>((zigzag >> 1) ^ (0 - (zigzag & 1)));
  }
  std::string_view sized() { return bytes(varint()); }

 private:
  const char* at_;
  const char* end_;
};

}  // namespace hymet
