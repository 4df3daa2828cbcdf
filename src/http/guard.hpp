#pragma once

// Who may ask what.
//
// - A request must name this server in `Host`, and in `Origin` if it has one. That keeps out web
//   pages, even one whose own name has been pointed at this machine. Over https, the page
//   must have come by https too.
// - A write needs a write token. A read needs a token too, unless the server listens on loopback
//   alone and the request came straight to it: not forwarded, and not by a configured name.
// - A token that is sent must be good, even where none is needed.
// - Under a `[[proxy]]` path only `Host` is checked. The application decides the rest.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "http/message.hpp"
#include "service/store.hpp"

namespace hymet::http {

enum class Access : std::uint8_t { anyone, read, write };

/// Where a server listens.
struct Binding {
  std::string host;     ///< As it was given: a name or an address.
  std::string address;  ///< The IP address.
};

bool is_loopback_address(std::string_view address);

class Guard {
 public:
  Guard(const Store& store, const Binding& binding);

  /// Returns the name of the caller's token, or an empty one. Throws a Refusal.
  std::string admit(const Request& request, Access access) const;
  /// Throws a Refusal if `Host` is foreign. Returns it, in lower case and with its port.
  std::string check_host(const Request& request) const;

 private:
  /// Refuses foreign names, and returns whether a configured one was used.
  bool check_names(const Request& request) const;
  bool is_configured(std::string_view host) const;

  const Store& store_;
  std::vector<std::string> configured_hosts_;
  std::string own_host_;
  std::string own_address_;
};

}  // namespace hymet::http
