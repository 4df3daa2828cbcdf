#include "service/stations.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "http/routes/route.hpp"

namespace hymet::http {
namespace {

Response list(Call& call) { return respond(list_stations(call.store, call.options, Format::json)); }

void check_size(std::uint64_t size) {
  if (size <= StationFile::max_bytes) return;
  throw Error(Fault::too_large,
              fmt::format("the body is larger than a station list may be, {} MiB",
                          StationFile::max_bytes >> 20),
              "Send it in parts.");
}

Response load(Call& call) {
  check_size(call.request.body_length.value_or(0));
  Upload upload(call.request, call.store, call.writes, Unpacks::yes);
  upload.check_has_lines(call.request);
  const Budget::Share turn = upload.wait_for_turn();
  const StationFile file{std::string(body_name), upload.start(StationFile::max_bytes + 1)};
  check_size(file.bytes.size());
  Options options = call.options;
  if (const auto encoding = stated_encoding(call.request); encoding && !options.has("encoding"))
    options.add("encoding", *encoding);
  return respond(load_stations(call.store, {&file, 1}, options, call.user));
}

}  // namespace

void add_station_routes(std::vector<Route>& routes) {
  routes.push_back({"GET", "/v1/stations", "List stations", Access::read,
                    specs(list_stations_options()), list, Cost::query});
  routes.push_back({"POST", "/v1/stations", "Load the body as a list of stations", Access::write,
                    specs(load_stations_options()), load, Cost::upload});
}

}  // namespace hymet::http
