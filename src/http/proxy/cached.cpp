#include "http/proxy/cached.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "http/caching.hpp"
#include "http/conditions.hpp"
#include "http/proxy/headers.hpp"
#include "http/proxy/read_ahead.hpp"
#include "http/proxy/sharing.hpp"
#include "http/transport/socket.hpp"

namespace hymet::http {
namespace {

/// A body of unknown length that trickles for longer than this may never end.
constexpr Micros longest_trickle = 10 * micros_per_second;

/// What is kept of a reply besides its body.
struct Head {
  std::int64_t status;
  Micros prior_age;
  Micros time_left;
  Fields fields;
};

std::string encode_head(const ProxyConfig& proxy, int status, HeaderList headers) {
  std::string out;
  put_signed(out, status);
  put_signed(out, prior_age(headers));
  put_signed(out, time_left(proxy, headers));
  remove(headers, {"age"});
  require_revalidation(headers);
  for (const auto& [name, value] : headers) {
    put_sized(out, name);
    put_sized(out, value);
  }
  return out;
}

Head decode_head(std::string_view bytes) {
  ByteReader in(bytes);
  Head head{in.signed_varint(), in.signed_varint(), in.signed_varint()};
  while (!in.rest().empty()) {
    const std::string_view name = in.sized();
    head.fields.add(name, in.sized());
  }
  return head;
}

/// Asks the upstream. `reason` is set to why the reply cannot be kept, if it cannot.
Computed fetch(const Passage& passage, std::string_view& reason) {
  const ProxyConfig& proxy = passage.proxy;
  IncomingReply reply = ask_upstream(passage);
  const bool is_post = passage.request.method == "POST";
  reason = is_post && reply.status != 200 ? "status" : reason_not_to_keep(proxy, reply);
  // A POST that succeeds with a reply that cannot be kept may have been a write after all.
  if (is_post && reply.status < 400 && !reason.empty()) renew(passage.store, proxy);
  if (reason.empty() && !reply.length) {
    auto ahead = std::make_unique<ReadAhead>(std::move(reply.body),
                                             std::min(proxy.max_age, longest_trickle));
    if (!ahead->is_whole() && ahead->start().size() <= ReadAhead::most_bytes) reason = "stream";
    reply.body = std::move(ahead);
  }
  const bool is_json =
      value_of(reply.headers, "content-type").value_or("").find("json") != std::string::npos;
  return {.head = encode_head(proxy, reply.status, std::move(reply.headers)),
          .body = std::move(reply.body),
          .empty_bytes = is_json ? std::string_view("[]\n").size() : 0,
          .may_keep = reason.empty(),
          .length = reply.length};
}

/// Cache::get(), except that a waiter does not share the failure of a leader whose client has left.
Served get(const Passage& passage, const Cacheable& cacheable) {
  while (true) {
    try {
      return passage.store.cache->get(cacheable);
    } catch (const Disconnected&) {
      if (passage.request.socket->is_broken()) throw;
    }
  }
}

bool client_has(const Request& request, const Fields& reply_fields) {
  if (const auto tags = request.fields.find("If-None-Match")) {
    std::string_view tag = reply_fields.find("ETag").value_or("");
    if (tag.starts_with("W/")) tag.remove_prefix(2);
    return tag.starts_with('"') ? is_unmodified(request, tag) : !tag.empty() && tags == tag;
  }
  const auto since = request.fields.find("If-Modified-Since");
  return since && since == reply_fields.find("Last-Modified");
}

Response respond(const Request& request, Served served, Head head, std::string_view reason) {
  Response response{static_cast<Status>(head.status), std::move(head.fields)};
  // However long the upstream took, its answer was asked for within the time that was left.
  const Micros age = head.prior_age + std::min(served.age, std::max<Micros>(head.time_left, 0));
  response.fields.add("Age", std::to_string(age / micros_per_second));
  response.fields.add("Cache-Status", reason.empty()
                                          ? served.status()
                                          : fmt::format("{}; detail={}", served.status(), reason));
  if (served.entry && !response.fields.find("ETag")) {
    response.fields.add("ETag", fmt::format("\"{}\"", served.entry->tag));
  }
  if (response.status == Status::ok && request.method != "POST" &&
      client_has(request, response.fields)) {
    response.status = Status::not_modified;
  } else {
    set_body(response, std::move(served));
  }
  return response;
}

}  // namespace

std::optional<Response> answer_through_cache(Passage passage, std::string_view body) {
  const Request& request = passage.request;
  const bool is_head = request.method == "HEAD";
  // The cache needs the whole reply, so these conditions are checked here.
  if (request.method != "POST") remove(passage.headers, {"if-none-match", "if-modified-since"});

  const Micros wanted = stated_max_age(passage.headers).value_or(passage.proxy.max_age);
  std::string_view reason;
  Cacheable cacheable{key_of(passage, is_head ? std::string_view("GET") : request.method, body),
                      {.max_age = passage.proxy.max_age},
                      [&] { return fetch(passage, reason); }};
  Policy& policy = cacheable.policy;
  policy.refresh = wanted == 0 || wants_refresh(request);
  if (wanted > 0) policy.max_age = std::min(policy.max_age, wanted);

  const Micros asked = passage.store.clock->now();
  while (true) {
    std::optional<Served> served =
        is_head ? passage.store.cache->find(cacheable.key, policy) : get(passage, cacheable);
    if (!served) return std::nullopt;
    Head head = decode_head(served->head());
    // A reply may itself allow less time than the configuration does.
    policy.max_age = std::min(policy.max_age, head.time_left);
    const bool is_shared = served->how == Served::How::hit || served->how == Served::How::collapsed;
    const bool is_hit = served->how == Served::How::hit;
    if (!is_shared || (is_hit ? served->age : asked - served->entry->made) < policy.max_age) {
      return respond(request, std::move(*served), std::move(head), reason);
    }
  }
}

}  // namespace hymet::http
