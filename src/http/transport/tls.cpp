#include "http/transport/tls.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/stat.h>

#include <new>
#include <utility>

#include "core/error.hpp"
#include "core/file.hpp"
#include "core/shared_library.hpp"
#include "core/text.hpp"

namespace hymet::http {
namespace {

struct OpenSsl {
  SharedLibrary library{"libssl.so.3", "libssl3"};
  HYMET_LOADED(ERR_clear_error);
  HYMET_LOADED(ERR_get_error);
  HYMET_LOADED(ERR_reason_error_string);
  HYMET_LOADED(SSL_CTX_check_private_key);
  HYMET_LOADED(SSL_CTX_ctrl);
  HYMET_LOADED(SSL_CTX_free);
  HYMET_LOADED(SSL_CTX_get0_certificate);
  HYMET_LOADED(SSL_CTX_new);
  HYMET_LOADED(SSL_CTX_set_cipher_list);
  HYMET_LOADED(SSL_CTX_set_default_passwd_cb);
  HYMET_LOADED(SSL_CTX_set_options);
  HYMET_LOADED(SSL_CTX_use_PrivateKey_file);
  HYMET_LOADED(SSL_CTX_use_certificate_chain_file);
  HYMET_LOADED(SSL_accept);
  HYMET_LOADED(SSL_free);
  HYMET_LOADED(SSL_get_error);
  HYMET_LOADED(SSL_new);
  HYMET_LOADED(SSL_read_ex);
  HYMET_LOADED(SSL_set_fd);
  HYMET_LOADED(SSL_shutdown);
  HYMET_LOADED(SSL_write_ex);
  HYMET_LOADED(TLS_server_method);
  HYMET_LOADED(X509_cmp_current_time);
  HYMET_LOADED(X509_get0_notAfter);
};

const OpenSsl& openssl() {
  static const OpenSsl loaded;
  return loaded;
}

/// OpenSSL's first reason for a failure. It forgets the rest, which would fail this thread's
/// next call.
std::string take_reason() {
  const char* reason = openssl().ERR_reason_error_string(openssl().ERR_get_error());
  openssl().ERR_clear_error();
  return reason != nullptr ? reason : "unreadable";
}

std::shared_ptr<SSL_CTX> make_context() {
  const OpenSsl& api = openssl();
  std::shared_ptr<SSL_CTX> owner(api.SSL_CTX_new(api.TLS_server_method()), api.SSL_CTX_free);
  SSL_CTX* context = owner.get();
  if (context == nullptr) throw Error(Fault::unavailable, "cannot start TLS: " + take_reason());
  if (api.SSL_CTX_ctrl(context, SSL_CTRL_GET_MIN_PROTO_VERSION, 0, nullptr) < TLS1_2_VERSION) {
    api.SSL_CTX_ctrl(context, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, nullptr);
  }
  api.SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20");
  // A request that is cut off shows by its own framing.
  api.SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
  // Idle connections hold no buffers, and past ones nothing: clients resume by tickets.
  api.SSL_CTX_ctrl(context, SSL_CTRL_MODE, SSL_MODE_RELEASE_BUFFERS, nullptr);
  api.SSL_CTX_ctrl(context, SSL_CTRL_SET_SESS_CACHE_MODE, SSL_SESS_CACHE_OFF, nullptr);
  api.SSL_CTX_ctrl(context, SSL_CTRL_SET_READ_AHEAD, 1, nullptr);
  // OpenSSL would otherwise wait for a passphrase on the terminal.
  api.SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });
  return owner;
}

/// Changes when a file is written or replaced, or a link to it is pointed elsewhere.
std::string version_of(const std::filesystem::path& path) {
  struct stat facts{};
  stat(path.c_str(), &facts);
  return fmt::format("{} {} {}.{} ", facts.st_ino, facts.st_size, facts.st_ctim.tv_sec,
                     facts.st_ctim.tv_nsec);
}

}  // namespace

TlsSession::TlsSession(SSL_CTX* context, int socket)
    : ssl_(openssl().SSL_new(context), openssl().SSL_free) {
  if (!ssl_ || openssl().SSL_set_fd(ssl_.get(), socket) != 1) throw std::bad_alloc();
}

TlsSession::Outcome TlsSession::shake_hands() {
  openssl().ERR_clear_error();
  return outcome_of(openssl().SSL_accept(ssl_.get()));
}

TlsSession::Outcome TlsSession::read(std::span<char> buffer, std::size_t& count) {
  openssl().ERR_clear_error();  // libcurl and libpq leave errors on this thread.
  return outcome_of(openssl().SSL_read_ex(ssl_.get(), buffer.data(), buffer.size(), &count));
}

TlsSession::Outcome TlsSession::write(std::string_view bytes) {
  openssl().ERR_clear_error();
  std::size_t count = 0;
  return outcome_of(openssl().SSL_write_ex(ssl_.get(), bytes.data(), bytes.size(), &count));
}

TlsSession::Outcome TlsSession::close() {
  openssl().ERR_clear_error();
  const int result = openssl().SSL_shutdown(ssl_.get());
  return result >= 0 ? Outcome::done : outcome_of(result);
}

TlsSession::Outcome TlsSession::outcome_of(int result) {
  const int error = openssl().SSL_get_error(ssl_.get(), result);
  if (error == SSL_ERROR_NONE) return Outcome::done;
  if (error == SSL_ERROR_WANT_READ) return Outcome::needs_input;
  return error == SSL_ERROR_WANT_WRITE ? Outcome::needs_room : Outcome::ended;
}

Certificate::Certificate(std::filesystem::path chain, std::filesystem::path key,
                         std::function<void(std::string_view)> log)
    : chain_(std::move(chain)),
      key_(std::move(key)),
      log_(std::move(log)),
      versions_tried_(version_of(chain_) + version_of(key_)),
      context_(load()) {}

std::unique_ptr<TlsSession> Certificate::start_session(int socket) {
  const std::scoped_lock lock(mutex_);
  const std::string versions = version_of(chain_) + version_of(key_);
  if (versions != std::exchange(versions_tried_, versions)) {
    try {
      context_ = load();
      log_("now using the renewed certificate " + in_quotes(chain_.string()));
    } catch (const Error& failure) {
      // A renewal replaces the two files one after the other.
      log_(fmt::format("still using the previous certificate: {}", failure.what()));
    }
  }
  return std::make_unique<TlsSession>(context_.get(), socket);
}

std::shared_ptr<SSL_CTX> Certificate::load() const {
  const OpenSsl& api = openssl();
  const std::string chain = in_quotes(chain_.string());
  const std::string key = in_quotes(key_.string());
  for (const auto& path : {chain_, key_}) File::open(path, O_RDONLY);  // for its clearer errors
  std::shared_ptr<SSL_CTX> context = make_context();
  // With the key first, a certificate of another key is told from one that cannot be read.
  if (api.SSL_CTX_use_PrivateKey_file(context.get(), key_.c_str(), SSL_FILETYPE_PEM) != 1) {
    throw Error(Fault::bad_input,
                fmt::format("{} holds no private key that can be used ({})", key, take_reason()),
                "Give the key in PEM form and without a passphrase, as 'openssl pkey' writes it.");
  }
  if (api.SSL_CTX_use_certificate_chain_file(context.get(), chain_.c_str()) != 1) {
    throw Error(Fault::bad_input,
                fmt::format("{} holds no certificate that can be used ({})", chain, take_reason()),
                "Give the server's certificate in PEM form, followed by any intermediate ones.");
  }
  if (api.SSL_CTX_check_private_key(context.get()) != 1) {
    throw Error(Fault::bad_input,
                fmt::format("the key {} does not match the certificate {}", key, chain),
                "Give the key that the file's first certificate was issued for.");
  }
  const X509* own = api.SSL_CTX_get0_certificate(context.get());
  if (api.X509_cmp_current_time(api.X509_get0_notAfter(own)) < 0) {
    log_(fmt::format("the certificate {} has expired, so clients will refuse it", chain));
  }
  return context;
}

}  // namespace hymet::http
