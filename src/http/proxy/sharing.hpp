#pragma once

// Who may be given a reply, and for how long.
//
// An application may know its users by any header, so every header separates entries unless it is
// known to say nothing of the user. A reply that varies by one of those few is not kept.

#include <optional>
#include <string>
#include <string_view>

#include "cache/key.hpp"
#include "http/proxy/upstream.hpp"

namespace hymet::http {

/// Must be made before the upstream is asked.
CacheKey key_of(const Passage& passage, std::string_view method, std::string_view body);

/// Makes everything that was cached from this proxy's upstream, or under its tags, unreachable.
void renew(Store& store, const ProxyConfig& proxy);

/// The least that `Cache-Control` gives as a greatest age.
std::optional<Micros> stated_max_age(const HeaderList& headers);
bool has_directive(const HeaderList& headers, std::string_view name);

/// How old a reply already was when it came.
Micros prior_age(const HeaderList& reply_headers);
/// How much longer it may be served, by the configuration and by its own word.
Micros time_left(const ProxyConfig& proxy, const HeaderList& reply_headers);

/// Why a reply is for its own caller alone, as one word for `Cache-Status`; empty if it is not.
std::string_view reason_not_to_keep(const ProxyConfig& proxy, const IncomingReply& reply);

/// Makes browsers and other caches ask each time, since only this server knows of writes.
void require_revalidation(HeaderList& reply_headers);

}  // namespace hymet::http
