#include "http/routes/route.hpp"

namespace hymet::http {

void add_model_routes(std::vector<Route>&) {}

}  // namespace hymet::http
