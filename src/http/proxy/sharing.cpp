#include "http/proxy/sharing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "core/text.hpp"
#include "http/proxy/headers.hpp"
#include "http/transport/socket.hpp"
#include "http/url.hpp"
#include "service/freshness.hpp"

namespace hymet::http {
namespace {

template <class Names>
bool lists(const Names& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

bool is_harmless(std::string_view name) {
  constexpr auto names = std::to_array<std::string_view>(
      {"cache-control", "pragma", "user-agent", "dnt", "sec-gpc", "priority",
       "upgrade-insecure-requests", "traceparent", "tracestate", "b3", "sentry-trace",
       "x-request-id", "x-correlation-id", "x-amzn-trace-id", "postman-token"});
  return lists(names, name) || name.starts_with("sec-ch-") || name.starts_with("sec-fetch-") ||
         name.starts_with("x-b3-");
}

/// This server adds the caller's address to both forms of `Forwarded`, so they go together.
bool is_in_key(const ProxyConfig& proxy, std::string_view name) {
  if (name == "forwarded") name = "x-forwarded-for";
  return lists(proxy.vary, name) || !(is_harmless(name) || lists(proxy.ignore_headers, name));
}

/// One application often stands behind several paths, and a write to one shows in the others.
std::vector<std::string> tags_of(const ProxyConfig& proxy) {
  std::vector<std::string> tags = proxy.tags;
  tags.push_back("proxy:" + proxy.upstream);
  return tags;
}

std::string_view name_of(std::string_view item) { return item.substr(0, item.find('=')); }

/// A count of seconds that cannot be read is none, as RFC 9111 asks.
Micros read_seconds(std::string_view text) {
  constexpr std::uint64_t most = 1U << 31;
  return static_cast<Micros>(std::min(parse_count(text).value_or(0), most)) * micros_per_second;
}

std::optional<Micros> read_date(const HeaderList& headers, std::string_view name) {
  const std::string text = value_of(headers, name).value_or("");
  std::tm parts{};
  if (strptime(text.c_str(), "%a, %d %b %Y %T", &parts) == nullptr) return std::nullopt;
  return timegm(&parts) * micros_per_second;
}

/// What HTTP/1.0's headers allow, which older applications send alone.
std::optional<Micros> old_style_max_age(const HeaderList& headers) {
  if (lists(items_of(headers, "pragma"), "no-cache")) return 0;
  if (!value_of(headers, "expires")) return std::nullopt;
  return read_date(headers, "expires").value_or(0) -
         read_date(headers, "date").value_or(Clock::system().now());
}

}  // namespace

CacheKey key_of(const Passage& passage, std::string_view method, std::string_view body) {
  const ProxyConfig& proxy = passage.proxy;
  KeyBuilder key = start_key(passage.store, "proxy");
  // Servers that share Redis may have read different configurations.
  for (const auto* list : {&proxy.ignore, &proxy.vary, &proxy.ignore_headers, &proxy.datasets}) {
    key.add(std::ssize(*list));
    for (const std::string& item : *list) key.add(item);
  }
  add_tags(key, passage.store, tags_of(proxy));
  add_datasets(key, passage.store, proxy.datasets);
  key.add(proxy.upstream).add(method).add(passage.request.path).add(body);

  std::vector<std::string_view> parameters = split(passage.request.query, '&');
  std::erase_if(parameters, [&](std::string_view parameter) {
    // Some applications start another parameter at a semicolon.
    if (parameter.find(';') != std::string_view::npos) return false;
    return parameter.empty() || lists(proxy.ignore, percent_decoded(name_of(parameter)));
  });
  key.add(fmt::to_string(fmt::join(parameters, "&")));

  if (is_in_key(proxy, "x-forwarded-for")) {
    key.add(passage.request.socket->peer_address());
  }
  std::vector<std::pair<std::string, std::string_view>> headers;
  for (const auto& [name, value] : passage.headers) {
    std::string lower = lower_case(name);
    if (is_in_key(proxy, lower)) headers.emplace_back(std::move(lower), value);
  }
  std::ranges::stable_sort(headers, {}, &decltype(headers)::value_type::first);
  // The caller's Host is told upstream even where `Connection` has named it.
  key.add(is_in_key(proxy, "host") ? passage.request.fields.find("Host").value_or("") : "");
  key.add(is_secure(passage.request) ? "https" : "http");
  for (const auto& [name, value] : headers) key.add(name).add(value);
  return key.finish();
}

void renew(Store& store, const ProxyConfig& proxy) { renew_tags(store, tags_of(proxy)); }

std::optional<Micros> stated_max_age(const HeaderList& headers) {
  std::optional<Micros> least;
  for (const std::string& item : items_of(headers, "cache-control")) {
    if (!item.starts_with("max-age=") && !item.starts_with("s-maxage=")) continue;
    const Micros age = read_seconds(std::string_view(item).substr(item.find('=') + 1));
    least = std::min(least.value_or(age), age);
  }
  return least;
}

bool has_directive(const HeaderList& headers, std::string_view name) {
  return std::ranges::any_of(items_of(headers, "cache-control"),
                             [&](std::string_view item) { return name_of(item) == name; });
}

Micros prior_age(const HeaderList& reply_headers) {
  return read_seconds(value_of(reply_headers, "age").value_or(""));
}

Micros time_left(const ProxyConfig& proxy, const HeaderList& reply_headers) {
  std::optional<Micros> allowed = stated_max_age(reply_headers);
  if (!allowed) allowed = old_style_max_age(reply_headers);
  return std::min(proxy.max_age, allowed.value_or(proxy.max_age)) - prior_age(reply_headers);
}

std::string_view reason_not_to_keep(const ProxyConfig& proxy, const IncomingReply& reply) {
  const HeaderList& headers = reply.headers;
  if (reply.status != 200 && reply.status != 204) return "status";
  if (value_of(headers, "content-range")) return "partial";
  if (value_of(headers, "set-cookie")) return "set-cookie";
  for (const std::string_view directive : {"no-store", "no-cache", "private"}) {
    if (has_directive(headers, directive)) return directive;
  }
  if (time_left(proxy, headers) <= 0) return "max-age";
  if (is_feed(headers)) return "stream";
  for (const std::string& name : items_of(headers, "vary")) {
    if (name == "*" || !is_in_key(proxy, name)) return "vary";
  }
  return {};
}

void require_revalidation(HeaderList& reply_headers) {
  std::string control = "no-cache";
  for (const std::string_view directive : {"private", "no-store", "no-transform"}) {
    if (has_directive(reply_headers, directive)) control.append(", ").append(directive);
  }
  remove(reply_headers, {"expires", "surrogate-control", "cdn-cache-control", "x-accel-expires"});
  if (has_directive(reply_headers, "no-store") && stated_max_age(reply_headers).value_or(0) == 0) {
    return;
  }
  remove(reply_headers, {"cache-control"});
  reply_headers.emplace_back("Cache-Control", std::move(control));
}

}  // namespace hymet::http
