#include "service/status.hpp"

#include "http/routes/route.hpp"

namespace hymet::http {
namespace {

Response show(Call& call) {
  call.options.check_known({});
  return respond(store_status(call.store));
}

}  // namespace

void add_status_routes(std::vector<Route>& routes) {
  // It may wait for a service that hangs, so it takes no turn from queries of datasets.
  routes.push_back({"GET",
                    "/v1/status",
                    "Show the store's contents and its services' health",
                    Access::read,
                    {},
                    show,
                    Cost::outside_query});
}

}  // namespace hymet::http
