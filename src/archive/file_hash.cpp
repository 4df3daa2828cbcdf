#include "archive/file_hash.hpp"

#include <bit>

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>
#ifdef __x86_64__
#include <xxh_x86dispatch.h>  // picks the widest vectors at run time
#endif

namespace hymet {
namespace {

FileHash canonical(XXH128_hash_t hash) {
  XXH128_canonical_t bytes;
  XXH128_canonicalFromHash(&bytes, hash);
  return std::bit_cast<FileHash>(bytes);
}

}  // namespace

FileHash hash_of(std::string_view bytes) {
  return canonical(XXH3_128bits(bytes.data(), bytes.size()));
}

FileHasher::FileHasher() : state_(std::make_shared<XXH3_state_t>()) {
  XXH3_128bits_reset(state_.get());
}

void FileHasher::add(std::string_view piece) {
  XXH3_128bits_update(state_.get(), piece.data(), piece.size());
}

FileHash FileHasher::hash() const { return canonical(XXH3_128bits_digest(state_.get())); }

}  // namespace hymet
