#pragma once

// Access tokens. Only the SHA-256 of a secret is stored; a secret is 256 random bits, so a slow
// hash would add nothing. Nothing is cached, so every server sees a revocation at once.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.hpp"
#include "core/time.hpp"

namespace hymet {

/// What a token allows; `write` includes `read`. The numbers are stored.
enum class Scope : std::uint8_t { read = 0, write = 1 };

struct Token {
  std::string name;
  Scope scope = Scope::read;
  Micros created = 0;
};

/// Returns the new token's secret, or nothing if the name is taken.
std::optional<std::string> add_token(Catalog& catalog, std::string_view name, Scope scope);
/// Returns whether there was such a token.
bool remove_token(Catalog& catalog, std::string_view name);

std::optional<Token> find_token(const Catalog& catalog, std::string_view secret);
/// In order of name.
std::vector<Token> all_tokens(const Catalog& catalog);

}  // namespace hymet
