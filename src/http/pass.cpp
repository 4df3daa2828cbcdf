#include "http/pass.hpp"

#include <fmt/core.h>

#include "http/problem.hpp"

namespace hymet::http {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

Pass::Pass(const Guard& guard, const Request& request, Access access)
    : guard_(guard),
      request_(request),
      access_(access),
      user_(guard.admit(request, access)),
      checked_(steady_clock::now()) {}

void Pass::renew() {
  if (user_.empty() || steady_clock::now() - checked_ < 1s) return;
  guard_.admit(request_, access_);
  checked_ = steady_clock::now();
}

std::unique_ptr<Stream> Pass::incoming(Budget& places, const Limits& limits) {
  return make_stream([this, &places, &limits, began = steady_clock::now(),
                      received = std::uint64_t{0}](std::string& out) mutable {
    constexpr std::uint64_t least_bytes_a_second = 1024;
    const std::size_t before = out.size();
    const bool more = request_.body->read(out);
    received += out.size() - before;
    renew();
    const std::uint64_t seconds = (steady_clock::now() - began) / 1s;
    const bool trickles = more && seconds >= limits.idle_seconds + received / least_bytes_a_second;
    if (!trickles || places.try_draw(0)) return more;
    throw Refusal(Status::request_timeout,
                  fmt::format("the body trickled past the limit idle_seconds, which is {}, while "
                              "other writes needed its place",
                              limits.idle_seconds),
                  "Nothing was stored. Send it again, at 1 KiB a second or more.");
  });
}

std::unique_ptr<Stream> Pass::outgoing(std::unique_ptr<Stream> body) const {
  if (user_.empty() || !body) return body;
  return make_stream([pass = *this, body = std::move(body)](std::string& out) mutable {
    pass.renew();
    return body->read(out);
  });
}

}  // namespace hymet::http
