#pragma once

// hiredis speaks the protocol, but the socket is ours. Its own I/O raises SIGPIPE, leaves the
// descriptor to child processes, and times each read, so that a trickle never times out.

#include <sys/socket.h>

#include <chrono>
#include <initializer_list>
#include <memory>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "core/file.hpp"
#include "service/redis_config.hpp"

struct redisReply;  // NOLINT(readability-identifier-naming): hiredis's

namespace hymet::redis {

using Instant = std::chrono::steady_clock::time_point;
inline Instant now() { return std::chrono::steady_clock::now(); }

/// Why a server is of no use just now. The text holds no secret.
struct Outage : std::runtime_error {
  using runtime_error::runtime_error;
};

/// The server answered with an error.
struct Refusal : Outage {
  using Outage::Outage;
};

/// The time for a whole operation. It is short, but bytes that move earn more, up to a limit: a
/// large value gets through a healthy link, and a trickle does not.
class Deadline {
 public:
  static constexpr std::chrono::milliseconds grace{300};
  static constexpr std::chrono::nanoseconds earned_per_byte{100};
  static constexpr std::chrono::seconds limit{4};

  void credit(std::size_t bytes) { end_ += earned_per_byte * bytes; }
  Instant end() const { return std::min(end_, start_ + limit); }
  bool is_past_limit() const { return now() > start_ + limit; }

 private:
  Instant start_ = now();
  Instant end_ = start_ + grace;
};

/// An address that needs no lookup.
struct Endpoint {
  sockaddr_storage address;
  socklen_t length;
};

/// It may take as long as the name service does. Throws Outage.
std::vector<Endpoint> look_up(const RedisAddress& address);

using Command = std::initializer_list<std::string_view>;
using Response = std::unique_ptr<redisReply, void (*)(void*)>;

/// Empty unless the response is a string.
std::string_view text_of(const redisReply& response);
/// The strings of an array, with an empty one for any other element.
std::vector<std::string_view> texts_of(const redisReply& response);

/// For one thread at a time. Failures throw Outage, after which it must not be used.
class Connection {
 public:
  Connection(const Endpoint& endpoint, Deadline& deadline);

  /// An error throws Refusal, except that a key of the wrong type counts as an answer.
  /// If `value` is given, a string goes straight into it and the response is null, which spares a
  /// large one three copies.
  Response call(Command command, Deadline& deadline, std::string* value = nullptr);
  /// Whether the server has hung up since the last call.
  bool is_closed() const;

 private:
  void await(short event, const Deadline& deadline) const;
  void send(Command command, Deadline& deadline);
  Response receive(Deadline& deadline, std::string* value);
  std::size_t receive_some(std::span<char> room, Deadline& deadline);
  bool receive_string(std::string_view start, std::string& value, Deadline& deadline);

  File socket_;
};

}  // namespace hymet::redis
