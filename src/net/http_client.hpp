#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/stream.hpp"
#include "core/time.hpp"

namespace hymet {

using HeaderList = std::vector<std::pair<std::string, std::string>>;

struct OutgoingRequest {
  std::string method = "GET";
  std::string url;  ///< `http` or `https`, sent as it is written.
  HeaderList headers;
  Stream* body = nullptr;  ///< Must last until the reply's head has come.
  std::optional<std::uint64_t> body_length;
  Micros patience = 0;  ///< How long it may go without progress.
  /// If set, it is asked several times a second, and true abandons the request.
  std::function<bool()> is_cancelled;
};

struct IncomingReply {
  int status = 0;
  HeaderList headers;
  std::optional<std::uint64_t> length;
  std::unique_ptr<Stream> body;  ///< Throws if it is cut short.
};

/// Sends a request over a pooled connection, and returns once the reply's head has come. It follows
/// no redirect, and ignores the environment's proxies. Throws Fault::unavailable with a cause that
/// names host and port, but no path, query or password. Safe from any thread.
IncomingReply send_request(const OutgoingRequest& request);

}  // namespace hymet
