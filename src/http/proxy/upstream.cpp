#include "http/proxy/upstream.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "http/problem.hpp"
#include "http/proxy/headers.hpp"
#include "http/proxy/paths.hpp"
#include "http/transport/connection.hpp"
#include "http/transport/socket.hpp"
#include "http/url.hpp"

namespace hymet::http {
namespace {

std::string_view authority_of(const ProxyConfig& proxy) {
  return std::string_view(proxy.upstream).substr(proxy.upstream.find("//") + 2);
}

/// A server that is reached by name may hold several sites, and needs that name in `Host`.
bool is_reached_by_name(const ProxyConfig& proxy) {
  const std::string_view host = split_authority(authority_of(proxy)).host;
  return host != "localhost" && host.find(':') == std::string_view::npos &&
         std::ranges::any_of(host, is_letter);
}

/// Adds to a list in one line, since many applications read only a field's first.
void extend(HeaderList& headers, std::string_view name, const std::string& item) {
  const std::string lower = lower_case(name);
  const auto earlier = value_of(headers, lower);
  remove(headers, {lower});
  headers.emplace_back(name, earlier ? *earlier + ", " + item : item);
}

HeaderList outgoing_headers(const Passage& passage) {
  HeaderList headers = passage.headers;
  constexpr std::size_t most_hops = 32;
  if (items_of(headers, "x-forwarded-for").size() >= most_hops) {
    throw Refusal(Status::bad_gateway,
                  fmt::format("the request has passed through {} proxies", most_hops),
                  fmt::format("Check that {} does not lead back here.", passage.proxy.upstream));
  }
  if (is_reached_by_name(passage.proxy)) remove(headers, {"host"});
  const std::string peer = passage.request.socket->peer_address();
  const std::string_view scheme = passage.request.is_encrypted ? "https" : "http";
  std::string forwarded = peer.find(':') == std::string::npos
                              ? fmt::format("for={};proto={}", peer, scheme)
                              : fmt::format(R"(for="[{}]";proto={})", peer, scheme);
  if (const auto host = passage.request.fields.find("Host")) {
    forwarded += fmt::format(R"(;host="{}")", percent_encoded(*host, ":[]"));
    if (!value_of(headers, "x-forwarded-host")) headers.emplace_back("X-Forwarded-Host", *host);
  }
  if (!value_of(headers, "x-forwarded-proto")) headers.emplace_back("X-Forwarded-Proto", scheme);
  extend(headers, "X-Forwarded-For", peer);
  extend(headers, "Forwarded", forwarded);
  if (passage.body == nullptr && passage.request.fields.find("Content-Length")) {
    headers.emplace_back("Content-Length", "0");
  }
  return headers;
}

/// Takes the upstream's name off a URL that this server answers for. Any other stays as it is,
/// since it would find nothing here.
void point_here(const Passage& passage, std::string& url) {
  const std::size_t slashes = url.find("//");
  const std::size_t start = slashes == std::string::npos ? slashes : url.find('/', slashes + 2);
  if (start == std::string::npos) return;
  const std::string& upstream = passage.proxy.upstream;
  std::string origin = lower_case(url.substr(0, start));
  if (slashes == 0) origin.insert(0, upstream.substr(0, upstream.find("//")));
  if (origin.ends_with(origin.starts_with("https") ? ":443" : ":80"))
    origin.erase(origin.rfind(':'));
  const std::string path = url.substr(start, url.find_first_of("?#", start) - start);
  const ProxyConfig* target = find_proxy(passage.store.config.proxies, path);
  if (target != nullptr && target->upstream == origin) url.erase(0, start);
}

/// A browser would refuse a cookie for the upstream's name. With no domain, it is for this server.
void drop_domain(const ProxyConfig& proxy, std::string& cookie) {
  const std::string_view host = split_authority(authority_of(proxy)).host;
  const std::vector<std::string_view> parts = split(cookie, ';');
  std::string kept(parts[0]);
  for (const std::string_view part : std::span(parts).subspan(1)) {
    if (lower_case(trimmed(part)) != fmt::format("domain={}", host)) kept.append(";").append(part);
  }
  cookie = std::move(kept);
}

HeaderList returning_headers(const Passage& passage, HeaderList headers) {
  headers = end_to_end(std::move(headers));
  for (auto& [name, value] : headers) {
    if (is_named(name, "location") || is_named(name, "content-location"))
      point_here(passage, value);
    if (is_named(name, "set-cookie")) drop_domain(passage.proxy, value);
  }
  if (!value_of(headers, "date")) headers.emplace_back("Date", date_now());
  return headers;
}

/// Calls `step`, and turns a failure of the upstream into a gateway's.
template <class Step>
auto blaming(const ProxyConfig& proxy, const Step& step) {
  try {
    return step();
  } catch (const Error& error) {
    const bool is_silent = dynamic_cast<const TimedOut*>(&error) != nullptr;
    throw Refusal(
        is_silent ? Status::gateway_timeout : Status::bad_gateway,
        fmt::format("the upstream of {} failed: {}", proxy.path, error.what()),
        error.remedy().empty()
            ? fmt::format("Check the application at {}{}.", proxy.upstream,
                          is_silent ? ", or raise idle_seconds under [limits] in hymet.toml" : "")
            : error.remedy(),
        Fields().add("Cache-Status", "hymet; fwd=miss"));
  }
}

}  // namespace

bool is_feed(const HeaderList& reply_headers) {
  const std::string type = lower_case(value_of(reply_headers, "content-type").value_or(""));
  return type.starts_with("text/event-stream") || type.starts_with("multipart/x-mixed-replace") ||
         type.starts_with("application/stream+json") ||
         value_of(reply_headers, "x-accel-buffering") == "no";
}

IncomingReply ask_upstream(const Passage& passage) {
  const Request& request = passage.request;
  const ProxyConfig& proxy = passage.proxy;
  const Socket& client = *request.socket;
  constexpr std::uint64_t longest_seconds = 1U << 30;
  const auto seconds = std::min(passage.store.config.limits.idle_seconds, longest_seconds);
  const OutgoingRequest outgoing{
      .method = request.method,
      .url = proxy.upstream + request.path + (request.query.empty() ? "" : "?") + request.query,
      .headers = outgoing_headers(passage),
      .body = passage.body,
      .body_length = request.body_length,
      .patience = static_cast<Micros>(seconds) * micros_per_second,
      .is_cancelled = [&client] { return client.is_broken() ? throw Disconnected() : false; }};
  IncomingReply reply = blaming(proxy, [&] { return send_request(outgoing); });
  reply.headers = returning_headers(passage, std::move(reply.headers));
  // A quiet feed gives no failed write to show that its client has left.
  reply.body = make_stream([&proxy, &client, is_watched = is_feed(reply.headers),
                            body = std::move(reply.body)](std::string& out) {
    const std::size_t before = out.size();
    const bool more = blaming(proxy, [&] { return body->read(out); });
    if (more && is_watched && out.size() == before && client.has_hung_up()) throw Disconnected();
    return more;
  });
  return reply;
}

}  // namespace hymet::http
