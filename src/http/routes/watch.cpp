#include "service/watch/watch.hpp"

#include "http/routes/route.hpp"

namespace hymet::http {
namespace {

Response list(Call& call) { return respond(list_aside(call.store, call.options, Format::json)); }

Response retry(Call& call) { return respond(retry_aside(call.store, call.options, call.user)); }

Response dismiss(Call& call) { return respond(dismiss_aside(call.store, call.options)); }

}  // namespace

void add_watch_routes(std::vector<Route>& routes) {
  routes.push_back({"GET", "/v1/aside", "List the watched files that were set aside, and why",
                    Access::read, list_aside_options(), list, Cost::query});
  routes.push_back({"POST", "/v1/aside/retry", "Load files that were set aside", Access::write,
                    retry_aside_options(), retry, Cost::query});
  routes.push_back({"POST", "/v1/aside/dismiss", "Take files off that list", Access::write,
                    dismiss_aside_options(), dismiss});
}

}  // namespace hymet::http
