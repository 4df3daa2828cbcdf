#include "http/guard.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "http/problem.hpp"
#include "http/url.hpp"
#include "service/tokens.hpp"

namespace hymet::http {
namespace {

bool is_forwarded(const Request& request) {
  // Left to its defaults, nginx adds no field, and names this server's address as the host. It
  // shows only by asking HTTP/1.0 to close, which a client has no need to do.
  if (request.is_http_1_0 &&
      lower_case(request.fields.find("Connection").value_or("")) == "close") {
    return true;
  }
  constexpr std::array<std::string_view, 7> marks{
      "Forwarded",         "Via",       "X-Forwarded-For",   "X-Forwarded-Host",
      "X-Forwarded-Proto", "X-Real-IP", "X-Forwarded-Server"};
  return std::ranges::any_of(
      marks, [&](std::string_view name) { return request.fields.find(name).has_value(); });
}

std::optional<std::string_view> bearer_secret(const Request& request) {
  const std::string_view credentials = request.fields.find("Authorization").value_or("");
  const std::string_view scheme = credentials.substr(0, credentials.find(' '));
  if (lower_case(scheme) != "bearer") return std::nullopt;
  return trimmed(credentials.substr(scheme.size()));
}

[[noreturn]] void demand_token(Status status, const std::string& cause, Access access) {
  throw Refusal(status, cause,
                fmt::format("Make one with 'hymet token create NAME --scope {}', and send its "
                            "secret as 'Authorization: Bearer SECRET'.",
                            access == Access::write ? "write" : "read"),
                Fields().add("WWW-Authenticate", R"(Bearer realm="hymet")"));
}

}  // namespace

bool is_loopback_address(std::string_view address) {
  in_addr parsed{};
  return address == "::1" || (address.starts_with("127.") &&
                              inet_pton(AF_INET, std::string(address).c_str(), &parsed) == 1);
}

Guard::Guard(const Store& store, const Binding& binding)
    : store_(store), own_host_(lower_case(binding.host)), own_address_(binding.address) {
  for (const std::string& host : store.config.hosts) {
    configured_hosts_.push_back(lower_case(split_authority(host).host));
  }
}

bool Guard::is_configured(std::string_view host) const {
  return std::ranges::find(configured_hosts_, host) != configured_hosts_.end();
}

std::string Guard::check_host(const Request& request) const {
  // The port is not compared, since a tunnel changes it. Browsers always send a host.
  std::string authority =
      lower_case(request.fields.find("Host").value_or(std::string_view("localhost")));
  const std::string_view host = split_authority(authority).host;
  const bool is_own = host == request.local_address || host == own_host_ || host == "localhost" ||
                      is_loopback_address(host);
  if (!is_own && !is_configured(host)) {
    throw Refusal(Status::forbidden,
                  fmt::format("this server does not answer to the host {}", in_quotes(host)),
                  "Use its address, or add the name to hosts under [server] in hymet.toml.");
  }
  return authority;
}

bool Guard::check_names(const Request& request) const {
  const std::string authority = check_host(request);
  const std::string_view host = split_authority(authority).host;
  const auto given_origin = request.fields.find("Origin");
  if (!given_origin) return is_configured(host);

  const std::string origin = lower_case(*given_origin);
  if (origin.starts_with("http://") && is_secure(request)) {
    throw Refusal(Status::forbidden,
                  fmt::format("pages from the origin {} came without TLS, and may not use a "
                              "server that has it",
                              in_quotes(origin)),
                  "Open the page with https://.");
  }
  std::string_view origin_authority;
  for (const std::string_view scheme : {"http://", "https://"}) {
    if (origin.starts_with(scheme))
      origin_authority = std::string_view(origin).substr(scheme.size());
  }
  if (is_configured(split_authority(origin_authority).host)) return true;
  if (origin_authority == authority) return is_configured(host);
  throw Refusal(Status::forbidden,
                fmt::format("pages from the origin {} may not use this server", in_quotes(origin)),
                "If that is a name of this server, add it to hosts under [server] in hymet.toml.");
}

std::string Guard::admit(const Request& request, Access access) const {
  const bool by_configured_name = check_names(request);
  if (access == Access::anyone) return {};

  if (const auto secret = bearer_secret(request)) {
    std::optional<Token> token = authenticate(store_, *secret);
    if (!token) demand_token(Status::unauthorized, "the token is unknown or revoked", access);
    if (access == Access::write && token->scope != Scope::write) {
      demand_token(Status::forbidden,
                   fmt::format("the token {} may only read", in_quotes(token->name)), access);
    }
    return std::move(token->name);
  }
  if (access == Access::write) demand_token(Status::unauthorized, "a write needs a token", access);
  if (!is_loopback_address(own_address_) || by_configured_name || is_forwarded(request)) {
    demand_token(Status::unauthorized,
                 "a read needs a token, unless it comes straight to a server on loopback", access);
  }
  return {};
}

}  // namespace hymet::http
