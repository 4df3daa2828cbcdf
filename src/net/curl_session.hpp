#pragma once

#define CURL_DISABLE_TYPECHECK  // Its macros would hide the members below.
#include <curl/curl.h>

#include <memory>
#include <string>

#include "core/shared_library.hpp"

namespace hymet {

struct Curl {
  SharedLibrary library{"libcurl.so.4", "libcurl4"};
  HYMET_LOADED(curl_global_init);
  HYMET_LOADED(curl_easy_init);
  HYMET_LOADED(curl_easy_cleanup);
  HYMET_LOADED(curl_easy_reset);
  HYMET_LOADED(curl_easy_setopt);
  HYMET_LOADED(curl_easy_getinfo);
  HYMET_LOADED(curl_easy_strerror);
  HYMET_LOADED(curl_multi_init);
  HYMET_LOADED(curl_multi_cleanup);
  HYMET_LOADED(curl_multi_add_handle);
  HYMET_LOADED(curl_multi_remove_handle);
  HYMET_LOADED(curl_multi_perform);
  HYMET_LOADED(curl_multi_poll);
  HYMET_LOADED(curl_multi_info_read);
  HYMET_LOADED(curl_slist_append);
  HYMET_LOADED(curl_slist_free_all);
};

/// Loads the library at the first call.
const Curl& curl();

/// The handles for one request at a time to one origin, whose connection stays open in between.
class CurlSession {
 public:
  struct GiveBack {
    void operator()(CurlSession* session) const;
  };
  using Lease = std::unique_ptr<CurlSession, GiveBack>;

  /// The origin's most recently used idle session, or a new one. No option is set on it.
  static Lease lease(const std::string& origin);

  explicit CurlSession(std::string origin);
  CurlSession(const CurlSession&) = delete;
  CurlSession& operator=(const CurlSession&) = delete;
  ~CurlSession();

  template <class Value>
  void set(CURLoption option, Value value) {
    curl().curl_easy_setopt(easy, option, value);
  }

  /// Begins the request that the options describe.
  void start();
  /// Acknowledges what has been received. A server that writes a head and a body separately may
  /// hold the body back until then, and the kernel would take 40 ms over it.
  void acknowledge() const;

  CURL* const easy;
  CURLM* const multi;

 private:
  std::string origin_;
  curl_socket_t socket_ = CURL_SOCKET_BAD;
};

}  // namespace hymet
