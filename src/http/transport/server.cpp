#include "http/transport/server.hpp"

#include <fmt/core.h>
#include <malloc.h>
#include <poll.h>

#include <array>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <thread>

#include "http/problem.hpp"

namespace hymet::http {
namespace {

/// The open connections and their threads. Destroying it ends them.
class Connections {
 public:
  explicit Connections(Site& site)
      : site_(site),
        too_many_(Status::unavailable,
                  fmt::format("the server is at the limit connections, which is {}",
                              site.limits.connections),
                  "Try again, or raise it under [limits] in hymet.toml.",
                  Fields().add("Retry-After", "1")) {}
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;

  ~Connections() {
    constexpr std::chrono::seconds grace(5);
    const auto all_ended = [this] { return open_.empty(); };
    site_.is_stopping = true;
    std::unique_lock lock(mutex_);
    for (const Entry& entry : open_) entry.socket->stop_receiving();
    if (one_ended_.wait_for(lock, grace, all_ended)) return;
    for (const Entry& entry : open_) entry.socket->abort();
    one_ended_.wait(lock, all_ended);
  }

  void add(Socket socket) {
    std::unique_lock lock(mutex_);
    const bool is_refused = open_.size() - refusing_ >= site_.limits.connections;
    if (is_refused && site_.certificate == nullptr) {
      lock.unlock();
      return refuse(std::move(socket));
    }
    // Over TLS a refusal needs a handshake, and so a thread. Past a few of those, none is given.
    if (is_refused && refusing_ == most_refusals) return;
    // The entry joins the list only once its thread has started, which may fail.
    std::list<Entry> added(1);
    added.front().socket = std::move(socket);
    added.front().is_refused = is_refused;
    added.front().thread = std::jthread([this, entry = added.begin()] { serve(entry); });
    open_.splice(open_.end(), added);
    if (is_refused) ++refusing_;
  }

  /// Joins the threads that have ended.
  void tidy() {
    std::list<Entry> ended;
    const std::scoped_lock lock(mutex_);
    ended.swap(ended_);
  }

 private:
  static constexpr std::size_t most_refusals = 64;

  struct Entry {
    std::optional<Socket> socket;
    bool is_refused = false;
    std::jthread thread;
  };

  void serve(std::list<Entry>::iterator entry) {
    serve_connection(*entry->socket, site_, entry->is_refused ? &too_many_ : nullptr);
    const std::scoped_lock lock(mutex_);
    if (entry->is_refused) --refusing_;
    entry->socket.reset();
    ended_.splice(ended_.end(), open_, entry);
    one_ended_.notify_one();
  }

  void refuse(Socket socket) {
    turn_away(socket, too_many_);
    // Closing at once would reset a client that is still sending, before it reads the reason.
    refused_.push_back(std::move(socket));
    if (refused_.size() > most_refusals) refused_.pop_front();
  }

  Site& site_;
  const Refusal too_many_;
  std::deque<Socket> refused_;
  std::mutex mutex_;  ///< Guards all below, and the closing of their sockets.
  std::condition_variable one_ended_;
  std::list<Entry> open_;
  std::list<Entry> ended_;
  std::size_t refusing_ = 0;  ///< How many of the open ones are only being refused.
};

/// Hands freed memory back to the system, once a whole tick has passed without a request.
class Trimmer {
 public:
  void tick(bool has_worked) {
    if (had_worked_ && !has_worked) malloc_trim(0);
    had_worked_ = has_worked;
  }

 private:
  bool had_worked_ = true;
};

// Takes the listener by value, to close it before the connections are waited for.
void accept_until_stopped(const Listener listener,  // NOLINT(performance-unnecessary-value-param)
                          Connections& connections, Site& site, int stop_descriptor) {
  constexpr int tick_milliseconds = 500;
  std::array<pollfd, 2> events{{{stop_descriptor, POLLIN}, {listener.descriptor(), POLLIN}}};
  for (Trimmer trimmer; events[0].revents == 0; connections.tidy()) {
    if (poll(events.data(), events.size(), tick_milliseconds) == 0) {
      trimmer.tick(site.has_worked.exchange(false));
    }
    try {
      if (events[1].revents == 0) continue;
      if (auto socket = listener.accept()) connections.add(std::move(*socket));
    } catch (const Disconnected&) {
      continue;
    } catch (const std::exception& failure) {
      // Descriptors or threads have run out, and will come back as connections end.
      site.log(failure.what());
      poll(events.data(), 1, tick_milliseconds);
    }
  }
}

}  // namespace

void run_server(Listener listener, Site& site, int stop_descriptor) {
  Connections connections(site);
  accept_until_stopped(std::move(listener), connections, site, stop_descriptor);
}

}  // namespace hymet::http
