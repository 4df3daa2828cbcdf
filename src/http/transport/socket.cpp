#include "http/transport/socket.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <memory>

#include "core/error.hpp"
#include "core/text.hpp"
#include "http/url.hpp"

namespace hymet::http {
namespace {

constexpr milliseconds longest_wait(INT_MAX);

template <class Value>
void set_option(const File& socket, int level, int name, const Value& value) {
  setsockopt(socket.descriptor(), level, name, &value, sizeof value);
}

/// Returns whether one of the events came in time. Hang-ups and errors count too.
bool await_event(const File& socket, short events, milliseconds patience = {}) {
  pollfd asked{.fd = socket.descriptor(), .events = events};
  const auto wait = std::clamp(patience, milliseconds(0), longest_wait);
  while (true) {
    const int count = poll(&asked, 1, static_cast<int>(wait.count()));
    if (count >= 0 || errno != EINTR) return count > 0;
  }
}

/// Repeats a step of TLS until it is done, and returns whether that was in time.
template <class Step>
bool complete(const File& socket, milliseconds patience, const Step& step) {
  using Outcome = TlsSession::Outcome;
  const Deadline deadline = std::chrono::steady_clock::now() + std::min(patience, longest_wait);
  for (Outcome outcome = step(); outcome != Outcome::done; outcome = step()) {
    if (outcome == Outcome::ended) throw Disconnected();
    const short event = outcome == Outcome::needs_input ? POLLIN : POLLOUT;
    const milliseconds left = time_until(deadline);
    if (left.count() <= 0 || !await_event(socket, event, left)) return false;
  }
  return true;
}

/// The IP address and port of a socket's own end, or with `getpeername` of the other.
std::pair<std::string, std::string> address_of(const File& socket,
                                               decltype(getsockname)* get = getsockname) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  get(socket.descriptor(), address, &size);
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  // An IPv6 socket shows IPv4 addresses behind this prefix.
  constexpr std::string_view mapped = "::ffff:";
  const bool is_mapped = std::string_view(host.data()).starts_with(mapped);
  return {host.data() + (is_mapped ? mapped.size() : 0), port.data()};
}

}  // namespace

bool Socket::encrypt(Certificate& certificate, Deadline deadline) {
  constexpr char handshake_record = 22;
  char first = 0;
  if (!await_event(file_, POLLIN, time_until(deadline)) ||
      recv(file_.descriptor(), &first, 1, MSG_PEEK | MSG_DONTWAIT) != 1) {
    throw Disconnected();
  }
  if (first != handshake_record) return false;
  fcntl(file_.descriptor(), F_SETFL, O_NONBLOCK);
  tls_ = certificate.start_session(file_.descriptor());
  if (complete(file_, time_until(deadline), [this] { return tls_->shake_hands(); })) return true;
  throw Disconnected();
}

std::optional<std::size_t> Socket::receive(std::span<char> buffer, milliseconds patience) {
  if (patience.count() <= 0) return std::nullopt;
  if (tls_) {
    std::size_t count = 0;
    const bool has_come = complete(file_, patience, [&] { return tls_->read(buffer, count); });
    return has_come ? std::optional(count) : std::nullopt;
  }
  if (patience != receive_patience_) {
    const timeval limit{patience.count() / 1000, patience.count() % 1000 * 1000};
    set_option(file_, SOL_SOCKET, SO_RCVTIMEO, limit);
    receive_patience_ = patience;
  }
  while (true) {
    const ssize_t count = recv(file_.descriptor(), buffer.data(), buffer.size(), 0);
    if (count > 0) return count;
    if (count < 0 && errno == EAGAIN) return std::nullopt;
    if (count == 0 || errno != EINTR) throw Disconnected();
  }
}

void Socket::send(std::initializer_list<std::string_view> pieces, milliseconds patience) {
  if (tls_) return send_encrypted(pieces, patience);
  std::array<iovec, 5> parts{};
  std::size_t left = 0;
  msghdr message{.msg_iov = parts.data()};
  for (const std::string_view piece : pieces) {
    parts.at(message.msg_iovlen++) = {const_cast<char*>(piece.data()), piece.size()};
    left += piece.size();
  }
  while (left > 0) {
    const ssize_t count = sendmsg(file_.descriptor(), &message, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count < 0) {
      if (errno != EAGAIN || !await_event(file_, POLLOUT, patience)) throw Disconnected();
      continue;
    }
    auto sent = static_cast<std::size_t>(count);
    left -= sent;
    for (iovec& part : parts) {
      const std::size_t done = std::min(sent, part.iov_len);
      part = {static_cast<char*>(part.iov_base) + done, part.iov_len - done};
      sent -= done;
    }
  }
}

void Socket::send_encrypted(std::initializer_list<std::string_view> pieces, milliseconds patience) {
  // Pieces are gathered into full records, each of which costs a packet.
  constexpr std::size_t record_bytes = 16 << 10;
  std::string record;
  const auto flush = [&] {
    if (!complete(file_, patience, [&] { return tls_->write(record); })) throw Disconnected();
    record.clear();
  };
  for (std::string_view piece : pieces) {
    while (!piece.empty()) {
      const std::string_view part = piece.substr(0, record_bytes - record.size());
      record += part;
      piece.remove_prefix(part.size());
      if (record.size() == record_bytes) flush();
    }
  }
  if (!record.empty()) flush();
}

void Socket::stop_receiving() const { shutdown(file_.descriptor(), SHUT_RD); }

void Socket::stop_sending(milliseconds patience) {
  if (tls_ && !complete(file_, patience, [this] { return tls_->close(); })) throw Disconnected();
  shutdown(file_.descriptor(), SHUT_WR);
}

void Socket::abort() const {
  // Unlike closing, this leaves the descriptor to the thread that is using it.
  const sockaddr nowhere{.sa_family = AF_UNSPEC};
  if (connect(file_.descriptor(), &nowhere, sizeof nowhere) != 0) {
    shutdown(file_.descriptor(), SHUT_RDWR);
  }
}

void Socket::reset_on_close(bool resets) const {
  set_option(file_, SOL_SOCKET, SO_LINGER, linger{resets ? 1 : 0, 0});
}

bool Socket::has_hung_up() const { return await_event(file_, POLLRDHUP); }

bool Socket::is_broken() const { return await_event(file_, 0); }

std::string Socket::local_address() const { return address_of(file_).first; }

std::string Socket::peer_address() const { return address_of(file_, getpeername).first; }

Listener::Listener(std::string_view address) {
  const auto [host, port] = split_authority(address);
  if (host.empty() || parse_count(port).value_or(UINT64_MAX) > UINT16_MAX) {
    throw Error(Fault::usage,
                fmt::format("--listen {} is not a host and a port", in_quotes(address)),
                "Write 127.0.0.1:8470 for this machine alone, or 0.0.0.0:8470 for the network.");
  }
  host_ = host;
  const std::string action = fmt::format("listen on {}", in_quotes(address));
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int failure = getaddrinfo(host_.c_str(), std::string(port).c_str(), &wanted, &found)) {
    throw Error(Fault::usage, fmt::format("cannot {}: {}", action, gai_strerror(failure)),
                "Give one of this machine's names or addresses.");
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);

  file_ = {socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), host_};
  if (descriptor() < 0) throw_system_error(errno, action);
  set_option(file_, SOL_SOCKET, SO_REUSEADDR, 1);
  set_option(file_, IPPROTO_TCP, TCP_NODELAY, 1);  // Connections inherit it.
  if (bind(descriptor(), found->ai_addr, found->ai_addrlen) == 0 &&
      listen(descriptor(), SOMAXCONN) == 0) {
    return;
  }
  if (errno != EADDRINUSE) throw_system_error(errno, action);
  throw Error(Fault::unavailable, fmt::format("cannot {}: the port is in use", action),
              "Choose another with --listen; port 0 takes any free one.");
}

std::string Listener::address() const { return address_of(file_).first; }

std::string Listener::url(std::string_view scheme) const {
  const auto [host, port] = address_of(file_);
  return host.find(':') == std::string::npos ? fmt::format("{}://{}:{}", scheme, host, port)
                                             : fmt::format("{}://[{}]:{}", scheme, host, port);
}

std::optional<Socket> Listener::accept() const {
  const int accepted = accept4(descriptor(), nullptr, nullptr, SOCK_CLOEXEC);
  if (accepted >= 0) return Socket(File(accepted, {}));
  if (errno == EAGAIN || errno == ECONNABORTED || errno == EINTR) return std::nullopt;
  throw_system_error(errno, "accept a connection");
}

}  // namespace hymet::http
