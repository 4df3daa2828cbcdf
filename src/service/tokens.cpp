#include "service/tokens.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"
#include "formats/json_object.hpp"

namespace hymet {
namespace {

void check_name(std::string_view name) {
  constexpr std::size_t longest = 128;
  // Quoting changes a text that has control characters or is not UTF-8.
  if (name.empty() || name.size() > longest || in_quotes(name).size() != name.size() + 2) {
    throw Error(Fault::usage, fmt::format("{} cannot name a token", in_quotes(name)),
                fmt::format("Use up to {} bytes of plain text, such as 'logger-7'.", longest));
  }
}

}  // namespace

std::string create_token(Store& store, std::string_view name, const Options& options) {
  check_name(name);
  const auto scope =
      static_cast<Scope>(options.choice(scope_option.name, {"read", "write"}).value_or(0));
  if (auto secret = add_token(*store.catalog, name, scope)) return *secret;
  throw Error(Fault::conflict, fmt::format("there is already a token named {}", in_quotes(name)),
              "Choose another name, or first end that one with 'hymet token revoke'.");
}

Reply list_tokens(const Store& store, Format format) {
  Listing listing(format, {"name", "scope", "created"});
  for (const Token& token : all_tokens(*store.catalog)) {
    listing.text(token.name).text(token.scope == Scope::write ? "write" : "read");
    listing.text(format_time(Time::instant(token.created)));
  }
  return whole_reply(media_type(format), listing.whole());
}

Report revoke_token(Store& store, std::string_view name) {
  if (remove_token(*store.catalog, name)) {
    return {fmt::format("Revoked the token {}.", in_quotes(name)),
            JsonObject().text("revoked", name).finish()};
  }
  if (authenticate(store, name)) {
    throw Error(Fault::usage, "that is a token's secret",
                "Give its name instead, as 'hymet token ls' shows it.");
  }
  std::vector<std::string> names;
  for (const Token& token : all_tokens(*store.catalog)) names.push_back(token.name);
  throw Error(Fault::not_found, fmt::format("there is no token named {}", in_quotes(name)),
              suggest(name, names));
}

std::optional<Token> authenticate(const Store& store, std::string_view secret) {
  return find_token(*store.catalog, secret);
}

}  // namespace hymet
