#pragma once

// The web console's own files, which are built into the program from web/. They hold no data, so
// they need no token.

#include <optional>
#include <vector>

#include "http/message.hpp"
#include "http/routes/route.hpp"
#include "service/config.hpp"

namespace hymet::http {

/// Answers a browser's request for `/`, and those for the files under `/console/`. Any other client
/// of `/` is left to the routes.
std::optional<Response> answer_console(const Request& request, const ConsoleConfig& config);

void add_console_route(std::vector<Route>& routes);

}  // namespace hymet::http
