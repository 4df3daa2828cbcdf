#include "http/routes/route.hpp"

namespace hymet::http {

void add_watch_routes(std::vector<Route>& /*routes*/) {}

}  // namespace hymet::http
