#include "net/curl_session.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <new>

namespace hymet {
namespace {

constexpr std::size_t most_idle = 64;

struct Pool {
  std::mutex mutex;
  std::list<std::unique_ptr<CurlSession>> idle;  ///< The newest first.
};

/// Never destroyed, since the libraries behind libcurl may have shut down by then.
Pool& pool() {
  static Pool* const shared = new Pool;
  return *shared;
}

int note_socket(void* noted, curl_socket_t socket, curlsocktype /*purpose*/) {
  fcntl(socket, F_SETFD, FD_CLOEXEC);
  *static_cast<curl_socket_t*>(noted) = socket;
  return CURL_SOCKOPT_OK;
}

}  // namespace

const Curl& curl() {
  static const Curl loaded;
  [[maybe_unused]] static const CURLcode started = loaded.curl_global_init(CURL_GLOBAL_DEFAULT);
  return loaded;
}

CurlSession::CurlSession(std::string origin)
    : easy(curl().curl_easy_init()), multi(curl().curl_multi_init()), origin_(std::move(origin)) {}

CurlSession::~CurlSession() {
  curl().curl_easy_cleanup(easy);
  curl().curl_multi_cleanup(multi);
}

CurlSession::Lease CurlSession::lease(const std::string& origin) {
  {
    const std::scoped_lock lock(pool().mutex);
    auto& idle = pool().idle;
    const auto found =
        std::ranges::find_if(idle, [&](const auto& session) { return session->origin_ == origin; });
    if (found != idle.end()) {
      Lease session(found->release());
      idle.erase(found);
      return session;
    }
  }
  auto session = std::make_unique<CurlSession>(origin);
  if (session->easy == nullptr || session->multi == nullptr) throw std::bad_alloc();
  return Lease(session.release());
}

void CurlSession::GiveBack::operator()(CurlSession* session) const {
  // This closes the connection if its reply is unfinished.
  curl().curl_multi_remove_handle(session->multi, session->easy);
  curl().curl_easy_reset(session->easy);
  std::unique_ptr<CurlSession> surplus;  // Closed after the lock is released.
  const std::scoped_lock lock(pool().mutex);
  auto& idle = pool().idle;
  idle.emplace_front(session);
  if (idle.size() <= most_idle) return;
  surplus = std::move(idle.back());
  idle.pop_back();
}

void CurlSession::start() {
  set(CURLOPT_SOCKOPTFUNCTION, note_socket);
  set(CURLOPT_SOCKOPTDATA, &socket_);
  if (curl().curl_multi_add_handle(multi, easy) != CURLM_OK) throw std::bad_alloc();
}

void CurlSession::acknowledge() const {
  const int on = 1;
  setsockopt(socket_, IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
}

}  // namespace hymet
