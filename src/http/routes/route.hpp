#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/options.hpp"
#include "http/guard.hpp"
#include "http/message.hpp"
#include "http/upload.hpp"
#include "service/reply.hpp"
#include "service/store.hpp"

namespace hymet::http {

/// A request that has been admitted to a route.
struct Call {
  const Request& request;
  Store& store;
  WriteQueue& writes;
  std::string name;  ///< What the path has in place of `{name}`, decoded.
  Options options;
  std::string user;  ///< The name of the caller's token, if any.
};

/// A `query` counts towards the limit running_queries. An `outside_query` has as many
/// turns again, so that a database which hangs holds up no dataset. Only an `upload` may have a
/// body.
enum class Cost : std::uint8_t { slight, query, outside_query, upload };

struct Route {
  std::string_view method;  ///< GET answers HEAD too.
  /// `{name}` stands for one segment, and `{name...}` for all the rest.
  std::string_view pattern;
  std::string_view summary;
  Access access;
  std::vector<OptionSpec> parameters;
  Response (*answer)(Call&);
  Cost cost = Cost::slight;
  /// For a route whose parameters depend on its name: Call::options is left empty.
  bool reads_own_query = false;
};

inline std::vector<OptionSpec> specs(std::span<const OptionSpec> options) {
  return {options.begin(), options.end()};
}

/// What messages and history call a body that has no name.
inline constexpr std::string_view body_name = "request body";

inline Response respond(Reply reply) {
  return make_response(Status::ok, reply.media_type, std::move(reply.body));
}

inline Response respond(Report report) { return json_response(Status::ok, std::move(report.json)); }

/// Sends the file that the call names, or the range of it that is asked for.
Response fetch_file(Call& call);

// Each adds the routes of the file with its name.
void add_row_routes(std::vector<Route>& routes);
void add_dataset_routes(std::vector<Route>& routes);
void add_station_routes(std::vector<Route>& routes);
void add_file_routes(std::vector<Route>& routes);
void add_search_routes(std::vector<Route>& routes);
void add_watch_routes(std::vector<Route>& routes);
void add_status_routes(std::vector<Route>& routes);
void add_source_routes(std::vector<Route>& routes);
void add_music_routes(std::vector<Route>& routes);
void add_model_routes(std::vector<Route>& routes);
void add_invalidate_route(std::vector<Route>& routes);

}  // namespace hymet::http
