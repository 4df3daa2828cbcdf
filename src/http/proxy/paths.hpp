#pragma once

#include <span>
#include <string_view>

#include "service/proxy/config.hpp"

namespace hymet::http {

/// The proxy with the longest path that starts this one, by whole segments, or null. `path` is
/// still percent-encoded.
const ProxyConfig* find_proxy(std::span<const ProxyConfig> proxies, std::string_view path);

/// Throws Fault::usage if any server could read a part of the path as `..`.
void refuse_climbing(std::string_view path);

}  // namespace hymet::http
