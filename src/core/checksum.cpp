#include "core/checksum.hpp"

#include <fmt/core.h>
#include <sys/random.h>
#include <xxhash.h>
#ifdef __x86_64__
#include <xxh_x86dispatch.h>  // makes XXH3 pick the widest vector unit
#endif

#include <cerrno>
#include <utility>

#include "core/bytes.hpp"

namespace hymet {

std::uint32_t checksum(std::string_view bytes) {
  return static_cast<std::uint32_t>(XXH3_64bits(bytes.data(), bytes.size()));
}

std::string digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {reinterpret_cast<const char*>(&hash), sizeof hash};
}

void seal(std::string& bytes, std::size_t start) {
  put_fixed(bytes, checksum(std::string_view(bytes).substr(start)));
}

std::string_view unseal(std::string_view sealed, std::string_view what) {
  constexpr std::size_t size = sizeof(std::uint32_t);
  if (sealed.size() >= size) {
    const std::string_view bytes = sealed.substr(0, sealed.size() - size);
    if (checksum(bytes) == load_fixed<std::uint32_t>(bytes.end())) return bytes;
  }
  throw_damaged(fmt::format("the checksum of {} does not match", what));
}

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  if (std::cmp_not_equal(getrandom(bytes.data(), count, 0), count)) {
    throw_system_error(errno, "get random bytes");
  }
  return bytes;
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string hex;
  hex.reserve(2 * bytes.size());
  for (const char byte : bytes) {
    hex += digits[(byte >> 4) & 15];
    hex += digits[byte & 15];
  }
  return hex;
}

}  // namespace hymet
