#pragma once

// TLS 1.2 and 1.3 for a server, from OpenSSL 3, which only a server with a certificate loads.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

struct ssl_st;
struct ssl_ctx_st;

namespace hymet::http {

/// TLS over one socket that does not block, and which must outlive it. One thread uses it.
class TlsSession {
 public:
  /// After a wait for the socket, the same call is to be made again.
  enum class Outcome : std::uint8_t { done, needs_input, needs_room, ended };

  TlsSession(ssl_ctx_st* context, int socket);

  Outcome shake_hands();
  Outcome read(std::span<char> buffer, std::size_t& count);
  Outcome write(std::string_view bytes);
  /// Tells the peer that nothing was cut off.
  Outcome close();

 private:
  Outcome outcome_of(int result);

  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
};

/// A certificate and its key, as their PEM files last held a usable pair. Safe to share.
class Certificate {
 public:
  /// Throws if the files cannot be used. `log` hears of renewals, and of those that fail.
  Certificate(std::filesystem::path chain, std::filesystem::path key,
              std::function<void(std::string_view)> log);

  /// Reads the files again if they have changed. Sessions keep the pair that they began with.
  std::unique_ptr<TlsSession> start_session(int socket);

 private:
  std::shared_ptr<ssl_ctx_st> load() const;

  const std::filesystem::path chain_;
  const std::filesystem::path key_;
  const std::function<void(std::string_view)> log_;
  std::mutex mutex_;  ///< Guards the two below.
  std::string versions_tried_;
  std::shared_ptr<ssl_ctx_st> context_;
};

}  // namespace hymet::http
