#include "cache/entry.hpp"

#include "core/checksum.hpp"

namespace hymet {
namespace {

constexpr char format_version = 1;

}  // namespace

std::string serialize(const CacheKey& key, const Entry& entry) {
  std::string out;
  out.reserve(entry.body.size() + entry.head.size() + 256);
  out.append(1, format_version).append(key.bytes());
  put_signed(out, entry.made);
  put_signed(out, entry.expires);
  put_sized(out, entry.head);
  put_sized(out, entry.tag);
  seal(out += entry.body);
  return out;
}

std::optional<Entry> parse_entry(const CacheKey& key, std::string bytes) {
  try {
    ByteReader in(unseal(bytes, "a cache entry"));
    if (in.fixed<char>() != format_version || in.bytes(key.digest.size()) != key.bytes()) {
      return std::nullopt;
    }
    Entry entry{in.signed_varint(), in.signed_varint(), std::string(in.sized()),
                std::string(in.sized())};
    const std::size_t length = in.rest().size();
    bytes.erase(0, in.rest().data() - bytes.data()).resize(length);
    entry.body = std::move(bytes);
    return entry;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace hymet
