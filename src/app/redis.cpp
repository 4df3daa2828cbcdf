#include <fmt/core.h>

#include "app/parts.hpp"
#include "backends/redis/discovery.hpp"
#include "backends/redis/redis_cache.hpp"
#include "core/text.hpp"
#include "net/url.hpp"

namespace hymet {
namespace {

constexpr int server_port = 6379;
constexpr int sentinel_port = 26379;
constexpr std::uint64_t most_databases = 1U << 30;

/// `HOST[:PORT]`. What passes may be logged, so it must not be a misplaced password.
std::optional<RedisAddress> parse_address(std::string_view text, int usual_port) {
  const auto [host, port] = split_authority(text);
  const std::uint64_t number = port.empty() ? usual_port : parse_count(port).value_or(0);
  if (host.empty() || number == 0 || number > 65535) return std::nullopt;
  if (text.find_first_of("@/?#, ") != std::string_view::npos) return std::nullopt;
  if (host.find(':') != std::string_view::npos && !text.starts_with('[')) return std::nullopt;
  return RedisAddress{std::string(host), static_cast<int>(number)};
}

void read_url(const ConfigSection& section, RedisConfig& config) {
  constexpr std::string_view scheme = "redis://";
  const std::string url = section.text("url").value_or("");
  const auto refuse = [&](std::string_view cause) {
    section.refuse("url", cause,
                   R"(Write it as "redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE]".)");
  };
  if (url.starts_with("rediss://")) {
    section.refuse("url", "Redis over TLS is not supported", "Use redis:// through a TLS tunnel.");
  }
  if (!url.starts_with(scheme)) refuse("url does not start with redis://");
  std::string_view rest = std::string_view(url).substr(scheme.size());

  if (const auto at = rest.rfind('@'); at != std::string_view::npos) {
    const auto colon = rest.find(':');
    if (colon > at) refuse("url needs a colon before its password");
    config.login = {percent_decoded(rest.substr(0, colon)),
                    percent_decoded(rest.substr(colon + 1, at - colon - 1))};
    rest.remove_prefix(at + 1);
  }
  const auto slash = std::min(rest.find('/'), rest.size());
  const std::optional<RedisAddress> address = parse_address(rest.substr(0, slash), server_port);
  if (!address) refuse("url needs a host, and any port must be from 1 to 65535");
  config.server = *address;
  if (slash + 1 < rest.size()) {
    const std::uint64_t database = parse_count(rest.substr(slash + 1)).value_or(most_databases);
    if (database >= most_databases) refuse("the database in url must be a number");
    config.database = static_cast<int>(database);
  }
}

void read_sentinels(const ConfigSection& section, RedisConfig& config) {
  constexpr std::string_view remedy = R"(Write it as ["cache1:26379", "cache2:26379", ...].)";
  for (const std::string& text : section.texts("sentinels")) {
    const std::optional<RedisAddress> address = parse_address(text, sentinel_port);
    if (!address) {
      section.refuse("sentinels", "an item of sentinels is not HOST:PORT", std::string(remedy));
    }
    config.sentinels.push_back(*address);
  }
  if (config.sentinels.empty()) {
    section.refuse("sentinels", "sentinels is empty", std::string(remedy));
  }
  section.require("master", R"("hymet")");
  config.master = *section.text("master");
}

/// Reads `PREFIXuser` and `PREFIXpassword` into a login that the URL has not given.
void read_login(const ConfigSection& section, const std::string& prefix, RedisLogin& login) {
  const std::string user = prefix + "user";
  const std::string password = prefix + "password";
  if (section.has(user)) section.require(password, R"("${REDIS_PASSWORD}")");
  if (!section.has(password)) return;
  if (!login.user.empty() || !login.password.empty()) {
    section.refuse(password, "url has a login already", "Give it in one place.");
  }
  login = {section.text(user).value_or(""), *section.text(password)};
}

}  // namespace

RedisConfig read_redis(const ConfigSection& section) {
  section.only(
      {"url", "sentinels", "master", "user", "password", "sentinel_user", "sentinel_password"});
  RedisConfig config;
  if (section.has("url")) {
    for (const char* key : {"sentinels", "master", "sentinel_user", "sentinel_password"}) {
      if (!section.has(key)) continue;
      section.refuse(key, fmt::format("{} does not go with url", key),
                     "Give url for one server, or else sentinels and master.");
    }
    read_url(section, config);
  } else if (section.has("sentinels")) {
    read_sentinels(section, config);
  } else {
    section.refuse("url", "[redis] needs url, or sentinels and master",
                   R"(For one server, add: url = "redis://127.0.0.1:6379")");
  }
  read_login(section, "", config.login);
  read_login(section, "sentinel_", config.sentinel_login);
  return config;
}

std::unique_ptr<SharedCache> open_redis(const RedisConfig& config) {
  return std::make_unique<redis::RedisCache>(config);
}

ServiceProbe redis_probe(const RedisConfig& config) {
  std::string address = fmt::format("{}:{}", config.server.host, config.server.port);
  if (!config.sentinels.empty()) {
    const RedisAddress& first = config.sentinels[0];
    address = fmt::format("{}:{} (Sentinel)", first.host, first.port);
  }
  return {"Redis", address, [config] {
            const redis::Topology found = redis::Discovery(config).survey();
            if (!found.master) throw Error(Fault::unavailable, found.trouble);
            if (config.sentinels.empty()) return std::string("up");
            return "master and " + counted(found.replicas.size(), "replica");
          }};
}

}  // namespace hymet
