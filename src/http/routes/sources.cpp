#include "service/sources/sources.hpp"

#include <algorithm>

#include "http/caching.hpp"
#include "http/routes/route.hpp"
#include "http/url.hpp"

namespace hymet::http {
namespace {

Response list(Call& call) {
  return respond(call.store.sources->list(parse_format(call.options, Format::json)));
}

Response read(Call& call) {
  const SqlSource& source = call.store.sources->require(call.name);
  // parse_query() knows names as options, which have hyphens for underscores.
  std::vector<std::string> names = source.parameters();
  std::vector<OptionSpec> known{format_option};
  for (std::string& name : names) {
    std::ranges::replace(name, '_', '-');
    known.push_back({name});
  }
  known.push_back({"-"});  // jQuery adds `_` to defeat caches
  const Options given = parse_query(call.request.query, known);
  Options values;
  for (auto [name, value] : given.entries()) {
    std::ranges::replace(name, '-', '_');
    if (name != format_option.name && name != "_") values.add(std::move(name), std::move(value));
  }
  return answer_cached(call.request, *call.store.cache,
                       source.cacheable(values, parse_format(given, Format::json)));
}

}  // namespace

void add_source_routes(std::vector<Route>& routes) {
  routes.push_back(
      {"GET", "/v1/sources", "List the SQL sources", Access::read, {format_option}, list});
  routes.push_back({.method = "GET",
                    .pattern = "/v1/sources/{name}",
                    .summary = "Answer a named SQL query, through the cache",
                    .access = Access::read,
                    .parameters = {format_option},
                    .answer = read,
                    .cost = Cost::outside_query,
                    .reads_own_query = true});
}

}  // namespace hymet::http
