#include "service/search.hpp"

#include "http/routes/route.hpp"

namespace hymet::http {
namespace {

Response find(Call& call) { return respond(search(call.store, call.options, Format::json)); }

}  // namespace

void add_search_routes(std::vector<Route>& routes) {
  routes.push_back({"GET", "/v1/search", "Find datasets, stations and files", Access::read,
                    specs(search_options()), find, Cost::query});
}

}  // namespace hymet::http
