#pragma once

#include <span>
#include <string>

#include "http/routes/route.hpp"

namespace hymet::http {

/// The OpenAPI 3.1 description of these routes, as JSON.
std::string describe_routes(std::span<const Route> routes);

}  // namespace hymet::http
