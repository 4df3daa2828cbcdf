#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/error.hpp"
#include "core/stream.hpp"
#include "core/time.hpp"

namespace hymet {

using HeaderList = std::vector<std::pair<std::string, std::string>>;

struct OutgoingRequest {
  std::string method = "GET";
  std::string url;     ///< `http` or `https`, sent as it is written.
  HeaderList headers;  ///< Only `Host` and the body's framing are added to them.
  /// Must last while the reply is read, since a server may answer before it has taken everything.
  /// What it throws reaches the caller unchanged.
  Stream* body = nullptr;
  std::optional<std::uint64_t> body_length;
  Micros patience = 0;  ///< How long it may go without progress; 0 is for ever.
  /// If set, it is asked several times a second, and true abandons the request.
  std::function<bool()> is_cancelled;
  /// For Basic authentication, in place of any login in the URL.
  std::string user;
  std::string password;
  std::string ca_file;  ///< If set, certificates in it are trusted.
};

struct IncomingReply {
  int status = 0;
  HeaderList headers;
  std::optional<std::uint64_t> length;
  /// Throws if it is cut short. Gives an empty piece several times a second while nothing comes.
  std::unique_ptr<Stream> body;
};

/// The server made no progress for as long as the request's patience, or took no connection.
struct TimedOut : Error {
  explicit TimedOut(const std::string& cause) : Error(Fault::unavailable, cause) {}
};

/// The `HOST:PORT` of a URL, which is all of it that a message may show.
std::string server_of(std::string_view url);

/// Sends a request over a pooled connection, and returns once the reply's head has come. It follows
/// no redirect, and ignores the environment's proxies. Throws Fault::unavailable with a cause that
/// names host and port, but no path, query or password. Only a GET or HEAD is ever sent twice. Safe
/// from any thread.
IncomingReply send_request(const OutgoingRequest& request);

}  // namespace hymet
