#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "catalog/tokens.hpp"
#include "core/options.hpp"
#include "formats/listing.hpp"
#include "service/reply.hpp"
#include "service/store.hpp"

namespace hymet {

inline constexpr OptionSpec scope_option{"scope", "read|write",
                                         "What the token allows; by default, only reading"};

/// Returns the secret, which cannot be had again. History gives the name as the writer.
std::string create_token(Store& store, std::string_view name, const Options& options);
Reply list_tokens(const Store& store, Format format);
Report revoke_token(Store& store, std::string_view name);

/// The token with this secret, unless it has been revoked.
std::optional<Token> authenticate(const Store& store, std::string_view secret);

}  // namespace hymet
