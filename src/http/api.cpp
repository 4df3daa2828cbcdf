#include "http/api.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/listing.hpp"
#include "http/compression.hpp"
#include "http/console.hpp"
#include "http/operation/disk_alarm.hpp"
#include "http/operation/metrics.hpp"
#include "http/operation/openapi.hpp"
#include "http/pass.hpp"
#include "http/problem.hpp"
#include "http/proxy/proxy.hpp"
#include "http/routes/route.hpp"
#include "http/turns.hpp"
#include "http/url.hpp"

namespace hymet::http {
namespace {

const std::vector<Route>& all_routes();

Response index(Call& /*call*/) {
  Listing listing(Format::json, {"method", "path", "summary"});
  for (const Route& route : all_routes()) {
    listing.text(route.method).text(route.pattern).text(route.summary);
  }
  return json_response(Status::ok, listing.whole(R"("name":"hymet")"));
}

Response openapi(Call& /*call*/) {
  return json_response(Status::ok, describe_routes(all_routes()));
}

Response metrics(Call& call) {
  return respond(whole_reply("text/plain; version=0.0.4; charset=utf-8",
                             call.request.metrics->text(call.store)));
}

Response health(Call& call) {
  if (call.store.require_room) call.store.require_room();
  call.store.catalog->read(Space::tokens, [](const CatalogView& view) { view.stamp(); });
  return json_response(Status::ok, R"({"status":"ok"})");
}

const std::vector<Route>& all_routes() {
  static const std::vector<Route> routes = [] {
    std::vector<Route> all{
        {"GET", "/", "List the routes", Access::read, {}, index},
        {"GET", "/healthz", "Say whether the store is usable", Access::anyone, {}, health}};
    all.push_back(
        {"GET", "/openapi.json", "Describe the routes in OpenAPI", Access::read, {}, openapi});
    all.push_back(
        {"GET", "/metrics", "Give the metrics for Prometheus", Access::read, {}, metrics});
    add_row_routes(all);
    add_dataset_routes(all);
    add_station_routes(all);
    add_file_routes(all);
    add_search_routes(all);
    add_watch_routes(all);
    add_status_routes(all);
    add_source_routes(all);
    add_music_routes(all);
    add_model_routes(all);
    add_invalidate_route(all);
    add_console_route(all);
    return all;
  }();
  return routes;
}

/// If the path fits the pattern, what it has in place of the name.
std::optional<std::string_view> match(std::string_view pattern, std::string_view path) {
  const std::size_t open = pattern.find('{');
  if (open == std::string_view::npos) {
    return pattern == path ? std::optional(std::string_view()) : std::nullopt;
  }
  if (!path.starts_with(pattern.substr(0, open))) return std::nullopt;
  path.remove_prefix(open);
  const std::string_view name = pattern.ends_with("...}") ? path : path.substr(0, path.find('/'));
  const bool fits = path.substr(name.size()) == pattern.substr(pattern.find('}') + 1);
  return fits && !name.empty() ? std::optional(name) : std::nullopt;
}

/// The pattern, with the path's own segment for its name, so that the two can be compared.
std::string filled_in(std::string_view pattern, std::string_view path) {
  const std::vector<std::string_view> given = split(path, '/');
  std::vector<std::string_view> segments = split(pattern, '/');
  for (std::size_t i = 0; i < std::min(segments.size(), given.size()); ++i) {
    if (segments[i].starts_with('{') && !given[i].empty()) segments[i] = given[i];
  }
  return fmt::to_string(fmt::join(segments, "/"));
}

std::string suggest_path(std::string_view path) {
  // A route that the path merely starts with is left out, unless only a slash follows it.
  std::vector<std::string> known;
  for (const Route& route : all_routes()) {
    std::string candidate = filled_in(route.pattern, path);
    if (std::ranges::count(known, candidate) != 0) continue;
    if (!path.starts_with(candidate) || candidate.size() + 1 == path.size()) {
      known.push_back(std::move(candidate));
    }
  }
  return suggest(path, known) + " GET / lists the routes.";
}

[[noreturn]] void refuse_route(const Request& request) {
  std::vector<std::string_view> methods;
  for (const Route& route : all_routes()) {
    if (!match(route.pattern, request.path)) continue;
    methods.push_back(route.method);
    if (route.method == "GET") methods.emplace_back("HEAD");
  }
  if (methods.empty()) {
    throw Error(Fault::not_found, fmt::format("there is no route {}", in_quotes(request.path)),
                suggest_path(request.path));
  }
  const std::string allowed = fmt::to_string(fmt::join(methods, ", "));
  throw Refusal(Status::method_not_allowed,
                fmt::format("{} does not take the method {}", in_quotes(request.path),
                            in_quotes(request.method)),
                fmt::format("Use one of {}.", allowed), Fields().add("Allow", allowed));
}

/// Ignoring parameters in a body would withdraw or drop more than was meant.
void refuse_body(const Request& request) {
  if (request.body_length == 0) return;
  std::string start;
  while (start.empty() && request.body->read(start)) {
  }
  if (start.empty()) return;
  throw Error(Fault::usage, "this route takes no body", "Give its parameters in the URL's query.");
}

Response with_cache_status(const Route& route, Response response) {
  if (route.method == "GET" && !response.fields.find("Cache-Status")) {
    response.fields.add("Cache-Status", "hymet; fwd=bypass");
  }
  return response;
}

/// Whether a path stays hymet's even where an application is proxied at `/`.
bool is_always_own(std::string_view path) {
  return path.starts_with("/v1/") || path == "/v1" || path == "/healthz";
}

class Api {
 public:
  Api(Store& store, const Binding& binding)
      : store_(store),
        guard_(store, binding),
        queries_(store.config.limits),
        outside_queries_(store.config.limits),
        writes_(store.config.limits),
        disk_(store.folder),
        proxy_(make_proxy(store, guard_)) {}

  Response answer(const Request& request) {
    if (!is_always_own(request.path)) {
      const std::string_view no_route = std::exchange(request.notes.route, "proxy");
      if (auto response = proxy_(request)) return std::move(*response);
      if (auto response = answer_console(request, store_.config.console)) {
        request.notes.route = "console";
        guard_.admit(request, Access::anyone);
        return compressed(request, std::move(*response));
      }
      request.notes.route = no_route;
    }
    const std::string_view method =
        request.method == "HEAD" ? std::string_view("GET") : request.method;
    for (const Route& route : all_routes()) {
      if (route.method != method) continue;
      if (const auto name = match(route.pattern, request.path))
        return compressed(request, with_cache_status(route, follow(route, request, *name)));
    }
    guard_.admit(request, Access::anyone);
    refuse_route(request);
  }

 private:
  Response follow(const Route& route, const Request& request, std::string_view name) {
    request.notes = {route.pattern, route.method};
    Pass pass(guard_, request, route.access);
    request.notes.user = pass.user();
    Response response;
    if (route.cost == Cost::upload) {
      const auto body = pass.incoming(writes_.waiting, store_.config.limits);
      Request watched = request;
      watched.body = body.get();
      response = call_route(route, watched, name, pass);
    } else {
      if (route.method != "GET") refuse_body(request);
      response = call_route(route, request, name, pass);
    }
    if (route.access == Access::write) return response;  // What is done must be acknowledged.
    pass.renew();
    response.body = pass.outgoing(std::move(response.body));
    return response;
  }

  Response call_route(const Route& route, const Request& request, std::string_view name,
                      Pass& pass) {
    Call call{request,
              store_,
              writes_,
              percent_decoded(name),
              route.reads_own_query ? Options() : parse_query(request.query, route.parameters),
              pass.user()};
    if (route.answer == health) disk_.check();
    if (route.access == Access::write && route.cost == Cost::upload) {
      if (store_.require_room) store_.require_room();
      return disk_.attend([&] { return route.answer(call); });
    }
    if (route.cost == Cost::slight || route.cost == Cost::upload) return route.answer(call);
    return (route.cost == Cost::query ? queries_ : outside_queries_).run(request, [&] {
      pass.renew();
      return route.answer(call);
    });
  }

  Store& store_;
  Guard guard_;
  Turns queries_;
  Turns outside_queries_;
  WriteQueue writes_;
  DiskAlarm disk_;
  ProxyHandler proxy_;
};

}  // namespace

Handler make_api(Store& store, const Binding& binding) {
  return [api = std::make_shared<Api>(store, binding)](const Request& request) {
    return api->answer(request);
  };
}

}  // namespace hymet::http
