#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/bytes.hpp"

namespace hymet {

/// BLAKE2b-256, so that nobody can choose a request whose key is another's.
struct CacheKey {
  std::array<char, 32> digest;

  std::string_view bytes() const { return {digest.data(), digest.size()}; }
  bool operator==(const CacheKey&) const = default;

  struct Hash {
    std::size_t operator()(const CacheKey& key) const {
      return load_fixed<std::size_t>(key.digest.data());
    }
  };
};

CacheKey digest_key(std::string_view bytes);

/// Gathers everything that an answer depends on. Parts cannot run into each other.
class KeyBuilder {
 public:
  KeyBuilder& add(std::string_view part) {
    put_sized(parts_, part);
    return *this;
  }
  KeyBuilder& add(std::int64_t part) {
    put_signed(parts_, part);
    return *this;
  }
  CacheKey finish() const { return digest_key(parts_); }

 private:
  std::string parts_;
};

}  // namespace hymet
