#include "http/routes/route.hpp"
#include "service/freshness.hpp"

namespace hymet::http {
namespace {

constexpr OptionSpec tag_option{"tag", "A,B",
                                "Tags from the configuration, source:NAME or model:NAME"};

Response drop_tagged(Call& call) {
  return respond(invalidate(call.store, call.options.list(tag_option.name)));
}

}  // namespace

void add_invalidate_route(std::vector<Route>& routes) {
  routes.push_back({"POST",
                    "/v1/invalidate",
                    "Say that outside data has changed",
                    Access::write,
                    {tag_option},
                    drop_tagged});
}

}  // namespace hymet::http
