#include "cache/key.hpp"

#include <sodium.h>

namespace hymet {

CacheKey digest_key(std::string_view bytes) {
  // Without this the library works, but does not pick its quickest code.
  [[maybe_unused]] static const int started = sodium_init();
  CacheKey key{};
  crypto_generichash(reinterpret_cast<unsigned char*>(key.digest.data()), key.digest.size(),
                     reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), nullptr,
                     0);
  return key;
}

}  // namespace hymet
