#include "http/routes/route.hpp"

namespace hymet::http {

void add_search_routes(std::vector<Route>& /*routes*/) {}

}  // namespace hymet::http
