#pragma once

#include "http/message.hpp"
#include "net/http_client.hpp"
#include "service/store.hpp"

namespace hymet::http {

/// A request that has been admitted to a proxy.
struct Passage {
  Store& store;
  const ProxyConfig& proxy;
  const Request& request;
  HeaderList headers;  ///< Those of the request that go upstream.
  Stream* body;        ///< Null if the request has none.
};

/// Asks the upstream, and gives its reply as the client is to have it, always with a `Date`. Both
/// the call and the reply's body throw a Refusal, 502 or 504, if the upstream fails, and
/// Disconnected once the client has gone.
IncomingReply ask_upstream(const Passage& passage);

/// Whether the reply is a feed, which is read as it comes and may never end.
bool is_feed(const HeaderList& reply_headers);

}  // namespace hymet::http
