#include "http/turns.hpp"

#include <fmt/core.h>

#include <utility>

#include "core/background.hpp"
#include "http/problem.hpp"
#include "http/transport/socket.hpp"

namespace hymet::http {
namespace {

[[noreturn]] void refuse(const std::string& cause) {
  throw Refusal(Status::too_many_requests, cause, "Send it again in a moment.",
                Fields().add("Retry-After", "1"));
}

}  // namespace

/// A reply's body, with the turn that it holds.
class Turns::Turn final : public Stream {
 public:
  Turn(Turns& turns, const Socket* client) : turns_(turns), place_(turns.wait(client)) {}
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  ~Turn() override {
    body.reset();
    turns_.leave(place_);
  }

  bool read(std::string& out) override {
    note_held_up(false);
    if (!body->read(out)) return false;
    note_held_up(true);
    return true;
  }

  void note_held_up(bool is_held_up) {
    const Clock::time_point now = Clock::now();
    const std::scoped_lock lock(turns_.mutex_);
    place_->held_up_before += now - place_->held_up_since.value_or(now);
    place_->held_up_since = is_held_up ? std::optional(now) : std::nullopt;
  }

  std::unique_ptr<Stream> body;

 private:
  Turns& turns_;
  Place place_;
};

Response Turns::run(const Request& request, const std::function<Response()>& answer) {
  auto turn = std::make_unique<Turn>(*this, request.socket);
  Response response = answer();
  if (!response.body) return response;
  turn->body = std::move(response.body);
  turn->note_held_up(true);
  response.body = std::move(turn);
  return response;
}

Turns::Place Turns::wait(const Socket* client) {
  std::unique_lock lock(mutex_);
  if (waiting_.size() >= limits_.queued_queries) {
    refuse(fmt::format("waiting queries have reached the limit queued_queries, which is {}",
                       limits_.queued_queries));
  }
  const bool is_free = running_.size() < limits_.running_queries;
  if (!is_free && waiting_.empty()) queue_moved_ = Clock::now();
  std::list<Query>& line = is_free ? running_ : waiting_;
  const auto place = line.emplace(line.end());
  place->client = client;
  place->has_turn = is_free;
  constexpr std::chrono::milliseconds between_looks(500);
  while (!place->has_turn) {
    if (place->started.wait_for(lock, between_looks, [&] { return place->has_turn; })) break;
    if (client != nullptr && client->has_hung_up()) {
      waiting_.erase(place);
      refuse("the connection was closed for sending while the query waited for its turn");
    }
    if (place == waiting_.begin()) cut_off_slowest();
  }
  return place;
}

void Turns::leave(Place place) {
  const std::scoped_lock lock(mutex_);
  running_.erase(place);
  if (waiting_.empty()) return;
  running_.splice(running_.end(), waiting_, waiting_.begin());
  running_.back().has_turn = true;
  running_.back().started.notify_one();
  queue_moved_ = Clock::now();
}

void Turns::cut_off_slowest() {
  const Clock::time_point now = Clock::now();
  const auto is_too_long = [this](Clock::duration wait) {
    return std::cmp_greater_equal(wait / std::chrono::seconds(1), limits_.header_seconds);
  };
  if (!is_too_long(now - queue_moved_)) return;
  const Socket* slowest = nullptr;
  Clock::time_point earliest = Clock::time_point::max();
  for (const Query& query : running_) {
    if (!query.held_up_since || *query.held_up_since >= earliest) continue;
    if (!is_too_long(query.held_up_before + (now - *query.held_up_since))) continue;
    slowest = query.client;
    earliest = *query.held_up_since;
  }
  if (slowest == nullptr) return;
  log_line(fmt::format("cut off a slow reader at {}, since queries were waiting for its turn",
                       slowest->peer_address()));
  slowest->abort();
  queue_moved_ = now;
}

}  // namespace hymet::http
