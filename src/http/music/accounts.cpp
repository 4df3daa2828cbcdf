#include "http/music/accounts.hpp"

#include <fmt/core.h>
#include <md5.h>
#include <sodium/crypto_auth_hmacsha256.h>
#include <sodium/utils.h>

#include <algorithm>
#include <array>

#include "core/bytes.hpp"
#include "core/checksum.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"
#include "http/music/parameters.hpp"
#include "http/problem.hpp"
#include "net/url.hpp"

namespace hymet::http::music {
namespace {

using Entries = std::vector<Options::Entry>;

const std::uint8_t* octets(std::string_view text) {
  return reinterpret_cast<const std::uint8_t*>(text.data());
}

/// Takes as long wherever the two differ.
bool is_same_secret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && sodium_memcmp(a.data(), b.data(), a.size()) == 0;
}

Entries decode(std::string_view query) {
  Entries entries;
  for (const std::string_view pair : split(query, '&')) {
    if (pair.empty()) continue;
    const std::string_view name = pair.substr(0, pair.find('='));
    entries.emplace_back(percent_decoded(name),
                         percent_decoded(pair.substr(std::min(name.size() + 1, pair.size()))));
  }
  return entries;
}

std::string value_of(const Entries& entries, std::string_view lower_name) {
  for (const auto& [name, value] : entries) {
    if (name.size() == lower_name.size() && lower_case(name) == lower_name) return value;
  }
  return {};
}

std::string signature(Entries entries, const std::string& password) {
  std::erase_if(entries, [](const auto& entry) { return lower_case(entry.first) == "sign"; });
  if (value_of(entries, "pwd") != password) entries.emplace_back("pwd", password);
  std::ranges::sort(entries);
  std::string text;
  for (const auto& [name, value] : entries) text.append(name).append("=").append(value) += '&';
  std::array<char, MD5_DIGEST_STRING_LENGTH> hex{};
  return MD5Data(octets(text), text.size() - 1, hex.data());
}

bool proves_account(const MusicConfig& config, const Entries& entries, Dialect dialect) {
  const auto user = config.users.find(value_of(entries, "userid"));
  if (user == config.users.end()) return false;
  if (dialect == Dialect::cimiss) return is_same_secret(value_of(entries, "pwd"), user->second);
  return is_same_secret(lower_case(value_of(entries, "sign")), signature(entries, user->second));
}

void check_timestamp(const Store& store, const Entries& entries) {
  constexpr Micros per_millisecond = 1000;
  const Micros now = store.clock->now();
  const Micros skew = store.config.music.clock_skew;
  const auto stamp = parse_count(value_of(entries, "timestamp"));
  if (stamp && std::cmp_greater_equal(*stamp, (now - skew) / per_millisecond) &&
      std::cmp_less_equal(*stamp, (now + skew) / per_millisecond)) {
    return;
  }
  throw Failure(ReturnCode::wrong_account,
                fmt::format("the timestamp is not within {} of the server's time, {}",
                            format_duration(skew), format_time(Time::instant(now))),
                "Sign the request again, with the present time in Unix milliseconds.");
}

std::string link_signature(const Store& store, const std::string& user, std::string_view name,
                           std::string_view revision, std::string_view expires) {
  const std::string& key = store.config.music.users.at(user);
  std::string text;
  for (const auto part : {std::string_view(store.identity), {user}, name, revision, expires}) {
    put_sized(text, part);
  }
  crypto_auth_hmacsha256_state state;
  std::string digest(crypto_auth_hmacsha256_BYTES, '\0');
  crypto_auth_hmacsha256_init(&state, octets(key), key.size());
  crypto_auth_hmacsha256_update(&state, octets(text), text.size());
  crypto_auth_hmacsha256_final(&state, reinterpret_cast<std::uint8_t*>(digest.data()));
  return to_hex(digest);
}

}  // namespace

Admitted admit(const Store& store, std::string_view query, Dialect dialect) {
  const MusicConfig& config = store.config.music;
  // Some clients write a space as `+`, and others, nmc_met_io among them, leave a `+` as it is.
  std::string spaced(query);
  std::ranges::replace(spaced, '+', ' ');
  for (const std::string_view reading : {std::string_view(spaced), query}) {
    Entries entries = decode(reading);
    if (!proves_account(config, entries, dialect)) continue;
    if (dialect == Dialect::cmadaas) check_timestamp(store, entries);
    std::string user = value_of(entries, "userid");
    return {std::move(user), std::move(entries)};
  }
  throw Failure(ReturnCode::wrong_account,
                dialect == Dialect::cimiss ? "the user or the password is wrong"
                                           : "the user, the password or the signature is wrong",
                "Accounts are listed under [music.users] in the server's hymet.toml.");
}

Linker::Linker(const Store& store, std::string user, std::string origin)
    : store_(&store),
      user_(std::move(user)),
      origin_(std::move(origin)),
      expires_(
          std::to_string((store.clock->now() + store.config.music.link_life) / micros_per_second)) {
}

std::string Linker::link(const FileEntry& file) const {
  const std::string revision = std::to_string(file.revision);
  return fmt::format("{}{}{}?user={}&revision={}&expires={}&sign={}", origin_,
                     link_route.substr(0, link_route.find('{')), percent_encoded(file.name, "/"),
                     percent_encoded(user_), revision, expires_,
                     link_signature(*store_, user_, file.name, revision, expires_));
}

void check_link(const Store& store, std::string_view name, const Options& options) {
  const auto part = [&](std::string_view option) { return options.text(option).value_or(""); };
  const bool is_genuine =
      store.config.music.users.contains(part("user")) &&
      is_same_secret(part("sign"),
                     link_signature(store, part("user"), name, part("revision"), part("expires")));
  const auto expires = parse_count(part("expires")).value_or(0);
  if (is_genuine && std::cmp_less(store.clock->now() / micros_per_second, expires)) return;
  throw Refusal(Status::forbidden, is_genuine ? "this link has expired" : "this link is not valid",
                "Ask MUSIC for the file again, and use the new FILE_URL as it is.");
}

}  // namespace hymet::http::music
