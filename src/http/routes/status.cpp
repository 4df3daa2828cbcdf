#include "http/routes/route.hpp"

namespace hymet::http {

void add_status_routes(std::vector<Route>& /*routes*/) {}

}  // namespace hymet::http
