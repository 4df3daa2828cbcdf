#include "catalog/tokens.hpp"

#include <sodium/crypto_hash_sha256.h>

#include <algorithm>

#include "core/bytes.hpp"
#include "core/checksum.hpp"

namespace hymet {
namespace {

// A key is the hash of a secret. Its value is the format's version, the scope, the time of
// creation and the name.
constexpr std::uint8_t format_version = 1;

std::string hash(std::string_view secret) {
  std::string digest(crypto_hash_sha256_BYTES, '\0');
  crypto_hash_sha256(reinterpret_cast<unsigned char*>(digest.data()),
                     reinterpret_cast<const unsigned char*>(secret.data()), secret.size());
  return digest;
}

std::string encode(const Token& token) {
  std::string value;
  put_fixed(value, format_version);
  put_fixed(value, static_cast<std::uint8_t>(token.scope));
  put_signed(value, token.created);
  put_sized(value, token.name);
  return value;
}

Token decode(std::string_view value) {
  ByteReader in(value);
  if (in.fixed<std::uint8_t>() != format_version) {
    throw Error(Fault::unavailable, "a token was made by a newer hymet", "Use that version.");
  }
  const auto scope = static_cast<Scope>(in.fixed<std::uint8_t>());
  const Micros created = in.signed_varint();
  return {std::string(in.sized()), scope, created};
}

std::optional<std::string> key_of(const CatalogView& tokens, std::string_view name) {
  std::optional<std::string> found;
  tokens.scan({}, {}, [&](std::string_view key, std::string_view value) {
    if (decode(value).name == name) found = key;
    return !found;
  });
  return found;
}

}  // namespace

std::optional<std::string> add_token(Catalog& catalog, std::string_view name, Scope scope) {
  const std::string secret = "hymet_" + to_hex(random_bytes(32));
  bool is_taken = false;
  catalog.write(Space::tokens, [&](CatalogEdit& tokens) {
    is_taken = key_of(tokens, name).has_value();
    if (!is_taken)
      tokens.put(hash(secret), encode({std::string(name), scope, tokens.stamp().time}));
  });
  return is_taken ? std::nullopt : std::optional(secret);
}

bool remove_token(Catalog& catalog, std::string_view name) {
  std::optional<std::string> key;
  catalog.write(Space::tokens, [&](CatalogEdit& tokens) {
    key = key_of(tokens, name);
    if (key) tokens.erase(*key);
  });
  return key.has_value();
}

std::optional<Token> find_token(const Catalog& catalog, std::string_view secret) {
  const std::string key = hash(secret);
  std::optional<Token> token;
  catalog.read(Space::tokens, [&](const CatalogView& tokens) {
    if (const auto value = tokens.get(key)) token = decode(*value);
  });
  return token;
}

std::vector<Token> all_tokens(const Catalog& catalog) {
  std::vector<Token> found;
  catalog.read(Space::tokens, [&](const CatalogView& tokens) {
    tokens.scan({}, {}, [&](std::string_view /*key*/, std::string_view value) {
      found.push_back(decode(value));
      return true;
    });
  });
  std::ranges::sort(found, {}, &Token::name);
  return found;
}

}  // namespace hymet
