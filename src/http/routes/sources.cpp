#include "http/routes/route.hpp"

namespace hymet::http {

void add_source_routes(std::vector<Route>&) {}

}  // namespace hymet::http
