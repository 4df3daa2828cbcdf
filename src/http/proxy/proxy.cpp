#include "http/proxy/proxy.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "http/proxy/cached.hpp"
#include "http/proxy/headers.hpp"
#include "http/proxy/paths.hpp"
#include "http/proxy/read_ahead.hpp"
#include "http/proxy/sharing.hpp"

namespace hymet::http {
namespace {

bool has_any(const Passage& passage, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(
      names, [&](std::string_view name) { return passage.request.fields.find(name).has_value(); });
}

bool is_cached_method(const Passage& passage) {
  const std::string& method = passage.request.method;
  // Frameworks let a POST stand for a PUT or a DELETE.
  return !has_any(passage, {"X-HTTP-Method-Override", "X-HTTP-Method", "X-Method-Override"}) &&
         std::ranges::any_of(passage.proxy.methods, [&](const std::string& cached) {
           return method == cached || (method == "HEAD" && cached == "GET");
         });
}

bool is_safe(std::string_view method) {
  return method == "GET" || method == "HEAD" || method == "OPTIONS" || method == "TRACE" ||
         method == "QUERY" || method == "PROPFIND";
}

Response relay(IncomingReply reply, std::string_view why) {
  Response response{static_cast<Status>(reply.status), fields_of(reply.headers),
                    std::move(reply.body), reply.length};
  response.fields.add("Cache-Status", fmt::format("hymet; fwd={}", why));
  return response;
}

Response pass_read(const Passage& passage) {
  IncomingReply reply = ask_upstream(passage);
  if (passage.proxy.max_age > 0) {
    require_revalidation(reply.headers);
    if (!value_of(reply.headers, "age")) reply.headers.emplace_back("Age", "0");
  }
  return relay(std::move(reply), "bypass");
}

/// Calls `step`. A write whose reply fails may still have been made.
template <class Step>
auto renewing_on_failure(Store& store, const ProxyConfig& proxy, const Step& step) {
  try {
    return step();
  } catch (...) {
    renew(store, proxy);
    throw;
  }
}

/// Renews before the client hears anything. An application may go on writing while it answers, so a
/// long reply renews again before its end.
Response pass_write(const Passage& passage) {
  Store& store = passage.store;
  const ProxyConfig& proxy = passage.proxy;
  constexpr Micros short_reply = micros_per_second / 10;
  bool is_whole = false;
  IncomingReply reply = renewing_on_failure(store, proxy, [&] {
    IncomingReply begun = ask_upstream(passage);
    auto ahead = std::make_unique<ReadAhead>(std::move(begun.body), short_reply);
    is_whole = ahead->is_whole();
    begun.body = std::move(ahead);
    return begun;
  });
  // Otherwise anyone, with no right to write, could keep the cache empty.
  const bool was_refused = reply.status == 401 || reply.status == 403 || reply.status == 405;
  if (!was_refused) renew(store, proxy);
  if (!was_refused && !is_whole) {
    reply.body = make_stream([&store, &proxy, body = std::move(reply.body)](std::string& out) {
      const bool more = renewing_on_failure(store, proxy, [&] { return body->read(out); });
      if (!more) renew(store, proxy);
      return more;
    });
  }
  return relay(std::move(reply), "method");
}

Response pass(const Passage& passage) {
  return is_safe(passage.request.method) ? pass_read(passage) : pass_write(passage);
}

/// A request of a cached method. Its body is part of its key, unless it is too long to hold.
Response try_cache(Passage passage) {
  std::unique_ptr<ReadAhead> body;
  if (passage.body != nullptr) {
    body = std::make_unique<ReadAhead>(
        make_stream([source = passage.body](std::string& out) { return source->read(out); }));
    passage.body = body.get();
  }
  const bool is_plain = !has_any(passage, {"Range", "If-Match", "If-Unmodified-Since"}) &&
                        !has_directive(passage.headers, "no-store");
  std::optional<Response> response;
  if (is_plain && (!body || body->is_whole())) {
    response = answer_through_cache(passage, body ? body->start() : std::string_view());
  }
  if (!response) response = pass(passage);
  if (body && response->body) {
    // The upstream may still be taking the request while it answers.
    response->body = make_stream([sent = std::move(body), received = std::move(response->body)](
                                     std::string& out) { return received->read(out); });
  }
  return std::move(*response);
}

Response answer(Passage passage) {
  const bool is_cached = is_cached_method(passage);
  if (is_cached && passage.proxy.max_age > 0) return try_cache(std::move(passage));
  return is_cached ? pass_read(passage) : pass(passage);
}

}  // namespace

ProxyHandler make_proxy(Store& store, const Guard& guard) {
  return [&store, &guard](const Request& request) -> std::optional<Response> {
    const ProxyConfig* proxy = find_proxy(store.config.proxies, request.path);
    if (proxy == nullptr) return std::nullopt;
    guard.check_host(request);
    refuse_climbing(request.path);
    Response response = answer({store, *proxy, request, end_to_end(list_of(request.fields)),
                                request.body_length == 0 ? nullptr : request.body});
    response.is_relayed = true;
    return response;
  };
}

}  // namespace hymet::http
