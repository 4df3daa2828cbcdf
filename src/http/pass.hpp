#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "http/budget.hpp"
#include "http/guard.hpp"
#include "http/message.hpp"

namespace hymet::http {

/// A request's admission. One that lasts is admitted again each second, so that revoking a token
/// also ends the transfers that it began.
class Pass {
 public:
  /// Throws a Refusal. The guard and the request must outlive it.
  Pass(const Guard& guard, const Request& request, Access access);

  /// The name of the caller's token, or an empty one.
  const std::string& user() const { return user_; }
  /// Throws a Refusal if the token has been revoked.
  void renew();

  /// The request's body, which also fails if it only trickles in while `places` are used up.
  /// The pass must outlive it.
  std::unique_ptr<Stream> incoming(Budget& places, const Limits& limits);
  /// A reply's body, which keeps a copy of the pass.
  std::unique_ptr<Stream> outgoing(std::unique_ptr<Stream> body) const;

 private:
  const Guard& guard_;
  const Request& request_;
  Access access_;
  std::string user_;
  std::chrono::steady_clock::time_point checked_;
};

}  // namespace hymet::http
