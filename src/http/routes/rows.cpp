#include "http/caching.hpp"
#include "http/routes/route.hpp"
#include "http/url.hpp"
#include "service/cached_reads.hpp"
#include "service/gaps.hpp"
#include "service/load.hpp"
#include "service/output/output.hpp"
#include "service/query.hpp"

namespace hymet::http {
namespace {

constexpr OptionSpec file_name_option{"file-name", "NAME",
                                      "What history calls the body; a mark in it is read"};

Response read_rows(Call& call) {
  if (call.options.flag(explain_option.name)) {
    return respond(query(call.store, call.name, call.options, Format::json));
  }
  auto [cacheable, ending] = cacheable_query(call.store, call.name, call.options, Format::json);
  Response response =
      answer_cached(call.request, *call.store.cache, std::move(cacheable), std::move(ending));
  if (const output::Writer* writer = output::chosen_writer(call.options)) {
    const std::string name = percent_encoded(call.name).append(writer->extension);
    response.fields.add("Content-Disposition", "inline; filename*=UTF-8''" + name);
  }
  return response;
}

Response read_gaps(Call& call) {
  return respond(gaps(call.store, call.name, call.options, Format::json));
}

Response load_rows(Call& call) {
  LoadInput input{call.options.text(file_name_option.name).value_or(std::string(body_name))};
  LoadRequest request{.dataset = call.name, .user = call.user};
  for (const auto& [name, value] : call.options.entries()) {
    if (name != file_name_option.name) request.options.add(name, value);
  }
  if (const auto encoding = stated_encoding(call.request);
      encoding && !call.options.has("encoding")) {
    request.options.add("encoding", *encoding);
    request.remembers_encoding = false;
  }
  Upload upload(call.request, call.store, call.writes, Unpacks::yes);
  upload.check_has_lines(call.request);
  input.content = upload.bytes();
  if (upload.file() != nullptr) input.content = upload.file();
  request.inputs.push_back(std::move(input));
  const Budget::Share turn = upload.wait_for_turn();
  return respond(load(call.store, request));
}

}  // namespace

void add_row_routes(std::vector<Route>& routes) {
  std::vector<OptionSpec> load_parameters = specs(load_options());
  load_parameters.push_back(file_name_option);
  routes.push_back({"GET", "/v1/datasets/{name}/rows", "Query rows, or aggregates of them",
                    Access::read, query_options(), read_rows, Cost::query});
  routes.push_back({"POST", "/v1/datasets/{name}/rows", "Load the body", Access::write,
                    load_parameters, load_rows, Cost::upload});
  routes.push_back({"GET", "/v1/datasets/{name}/gaps", "List the times that stations missed",
                    Access::read, gaps_options(), read_gaps, Cost::query});
}

}  // namespace hymet::http
