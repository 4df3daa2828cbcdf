#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "core/file.hpp"
#include "http/transport/tls.hpp"

namespace hymet::http {

using std::chrono::milliseconds;
using Deadline = std::chrono::steady_clock::time_point;

inline milliseconds time_until(Deadline deadline) {
  return std::chrono::ceil<milliseconds>(deadline - std::chrono::steady_clock::now());
}

/// The peer has gone or has stopped reading, so there is nobody to answer.
struct Disconnected : std::runtime_error {
  Disconnected() : std::runtime_error("the client has gone") {}
};

/// A TCP connection whose calls block, each for a limited time. One thread uses it, but any may
/// call stop_receiving() or abort(), which wake that thread.
class Socket {
 public:
  explicit Socket(File file) : file_(std::move(file)) {}

  /// Speaks TLS from here on. Returns false, with nothing read, if the peer has begun in the clear.
  /// Throws Disconnected if the handshake fails or passes the deadline.
  bool encrypt(Certificate& certificate, Deadline deadline);
  bool is_encrypted() const { return tls_ != nullptr; }

  /// The count of bytes received, or nothing if none came in time. Throws Disconnected at the end.
  std::optional<std::size_t> receive(std::span<char> buffer, milliseconds patience);
  /// Sends up to five pieces as one. Throws Disconnected if the peer takes nothing for `patience`.
  void send(std::initializer_list<std::string_view> pieces, milliseconds patience);

  void stop_receiving() const;
  /// Tells the peer that it has all that was meant for it.
  void stop_sending(milliseconds patience);
  /// Resets the connection now.
  void abort() const;
  /// Whether closing is a reset, which a peer cannot take for the end of what was being sent.
  void reset_on_close(bool resets) const;

  /// Whether the peer will send no more, though it may still be reading.
  bool has_hung_up() const;
  /// Whether nothing can pass either way.
  bool is_broken() const;

  std::string local_address() const;
  std::string peer_address() const;

 private:
  void send_encrypted(std::initializer_list<std::string_view> pieces, milliseconds patience);

  File file_;
  std::unique_ptr<TlsSession> tls_;
  milliseconds receive_patience_{0};
};

class Listener {
 public:
  /// `address` is HOST:PORT, with an IPv6 host in brackets. Port 0 takes any free one.
  explicit Listener(std::string_view address);

  /// The host as it was given, without brackets.
  const std::string& host() const { return host_; }
  /// The IP address that is bound.
  std::string address() const;
  /// Such as `http://127.0.0.1:8470`.
  std::string url(std::string_view scheme = "http") const;

  int descriptor() const { return file_.descriptor(); }
  /// A connection, if one is waiting.
  std::optional<Socket> accept() const;

 private:
  std::string host_;
  File file_{-1, {}};
};

}  // namespace hymet::http
