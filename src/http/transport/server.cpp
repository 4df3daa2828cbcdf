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
  explicit Connections(Site& site) : site_(site) {}
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;

  ~Connections() {
    constexpr std::chrono::seconds grace(5);
    const auto all_ended = [this] { return open_.empty(); };
    site_.is_stopping = true;
    std::unique_lock lock(mutex_);
    for (const Entry& entry : open_) entry.socket->stop_receiving();
    if (one_ended_.wait_for(lock, grace, all_ended)) return;
    for (const Entry& entry : open_) entry.socket->stop_sending();
    one_ended_.wait(lock, all_ended);
  }

  void add(Socket socket) {
    std::unique_lock lock(mutex_);
    if (open_.size() >= site_.limits.connections) {
      lock.unlock();
      return refuse(std::move(socket));
    }
    // The entry joins the list only once its thread has started, which may fail.
    std::list<Entry> added(1);
    added.front().socket = std::move(socket);
    added.front().thread = std::jthread([this, entry = added.begin()] { serve(entry); });
    open_.splice(open_.end(), added);
  }

  /// Joins the threads that have ended.
  void tidy() {
    std::list<Entry> ended;
    const std::scoped_lock lock(mutex_);
    ended.swap(ended_);
  }

 private:
  struct Entry {
    std::optional<Socket> socket;
    std::jthread thread;
  };

  void serve(std::list<Entry>::iterator entry) {
    serve_connection(*entry->socket, site_);
    const std::scoped_lock lock(mutex_);
    entry->socket.reset();
    ended_.splice(ended_.end(), open_, entry);
    one_ended_.notify_one();
  }

  void refuse(Socket socket) {
    turn_away(socket, Refusal(Status::unavailable,
                              fmt::format("the server is at the limit connections, which is {}",
                                          site_.limits.connections),
                              "Try again, or raise it under [limits] in hymet.toml.",
                              Fields().add("Retry-After", "1")));
    // Closing at once would reset a client that is still sending, before it reads the reason.
    constexpr std::size_t most_kept = 64;
    refused_.push_back(std::move(socket));
    if (refused_.size() > most_kept) refused_.pop_front();
  }

  Site& site_;
  std::deque<Socket> refused_;
  std::mutex mutex_;  ///< Guards the two lists, and the closing of their sockets.
  std::condition_variable one_ended_;
  std::list<Entry> open_;
  std::list<Entry> ended_;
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
