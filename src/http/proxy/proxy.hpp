#pragma once

#include <functional>
#include <optional>

#include "http/guard.hpp"

namespace hymet::http {

/// Answers a request under one of the store's `[[proxy]]` paths; gives nothing for any other.
using ProxyHandler = std::function<std::optional<Response>(const Request&)>;
ProxyHandler make_proxy(Store& store, const Guard& guard);

}  // namespace hymet::http
