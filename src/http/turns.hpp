#pragma once

// The queries that one server runs at once, and those that wait.
//
// - A query holds its memory, and so its turn, until its last piece has been produced.
// - Turns go in order of arrival. A client that leaves gives up its place in the queue.
// - A slow client keeps its turn while nobody needs it. Once queries have waited header_seconds
//   with no turn coming free, a client that has kept its reply waiting as long is cut off.

#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <optional>

#include "core/limits.hpp"
#include "http/message.hpp"

namespace hymet::http {

/// Safe to share.
class Turns {
 public:
  explicit Turns(const Limits& limits) : limits_(limits) {}

  /// Calls `answer` once the request has a turn, which the response's body then holds. Throws a
  /// Refusal if the queue is full.
  Response run(const Request& request, const std::function<Response()>& answer);

 private:
  using Clock = std::chrono::steady_clock;
  class Turn;

  struct Query {
    const Socket* client = nullptr;  ///< Null for a request from within the process.
    std::condition_variable started;
    bool has_turn = false;
    /// Since when its reply has been waiting for the client; nothing while it is being produced.
    std::optional<Clock::time_point> held_up_since;
    Clock::duration held_up_before{};
  };
  using Place = std::list<Query>::iterator;

  Place wait(const Socket* client);
  void leave(Place place);
  /// Needs the mutex.
  void cut_off_slowest();

  const Limits& limits_;
  std::mutex mutex_;  ///< Guards all below, and each Query.
  std::list<Query> running_;
  std::list<Query> waiting_;  ///< Empty while a turn is free.
  Clock::time_point queue_moved_;
};

}  // namespace hymet::http
