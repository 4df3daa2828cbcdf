#include "http/operation/openapi.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/text.hpp"
#include "formats/json_object.hpp"
#include "formats/listing.hpp"
#include "http/url.hpp"

namespace hymet::http {
namespace {

constexpr std::string_view components = R"({
"securitySchemes":{"token":{"type":"http","scheme":"bearer",
  "description":"From 'hymet token create'. A read straight to a server on loopback needs none."}},
"schemas":{
"Listing":{"type":"object","required":["columns","rows"],"properties":{
  "columns":{"type":"array","items":{"type":"string"}},
  "units":{"type":"array","items":{"type":["string","null"]}},
  "rows":{"type":"array","items":{"type":"array","items":{"type":["string","number","null"]}}},
  "revision":{"type":"integer"},
  "next":{"type":["string","null"],"description":"The cursor of the next page."}}},
"Report":{"type":"object","description":"What the same command prints with --json."},
"Load":{"type":"object","required":["dataset","revision","rows"],"properties":{
  "dataset":{"type":"string"},"revision":{"type":["integer","null"]},"rows":{"type":"integer"},
  "new":{"type":"integer"},"unchanged":{"type":"integer"},"corrected":{"type":"integer"},
  "outranked":{"type":"integer"},"refused":{"type":"integer"}}},
"File":{"type":"object","required":["outcome","name","size","hash"],"properties":{
  "outcome":{"type":"string"},"name":{"type":"string"},"size":{"type":"integer"},
  "hash":{"type":"string"}}},
"Health":{"type":"object","required":["status"],"properties":{"status":{"const":"ok"}}},
"Music":{"type":"object","required":["returnCode","returnMessage"],"properties":{
  "returnCode":{"type":["string","integer"],"description":"The text 0 means success."},
  "DS":{"type":"array","items":{"type":"object","additionalProperties":{"type":"string"}}}},
  "additionalProperties":{"type":"string"}},
"Problem":{"type":"object","required":["type","title","status","detail"],"properties":{
  "type":{"type":"string"},"title":{"type":"string"},"status":{"type":"integer"},
  "detail":{"type":"string"},"remedy":{"type":"string"}}}}})";

/// What a route gives. Unless it is listed below, that is a Listing if it takes `format`, or else
/// a Report.
struct Replies {
  std::string_view route;
  std::string_view schema;  ///< Of its JSON, if it has any.
  std::string_view other_types;
  std::string_view statuses = "200";
};
constexpr auto unusual_replies = std::to_array<Replies>({
    {"GET /healthz", "Health"},
    {"GET /metrics", "", "text/plain"},
    {"GET /openapi.json", "", "application/json"},
    {"POST /v1/datasets/{name}/rows", "Load"},
    {"GET /v1/files/{name...}", "", "*/*", "200 206"},
    {"PUT /v1/files/{name...}", "File", "", "200 201"},
    {"POST /v1/models/{name}/runs", "Report", "", "200 202"},
    {"GET /v1/runs/{id}", "Report", "", "200 202"},
    {"DELETE /v1/runs/{id}", "Report", "", "200 204"},
    {"GET /music-ws/api", "Music", "application/xml text/plain"},
    {"GET /cimiss-web/api", "Music", "application/xml text/plain"},
    {"GET /music-ws/files/{name...}", "", "*/*", "200 206"},
});

constexpr auto format_types = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"csv", "text/csv"},
    {"geojson", "application/geo+json"},
    {"netcdf", "application/x-netcdf"},
    {"xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"},
    {"svg", "image/svg+xml"},
    {"table", "text/plain"},
});

std::string json_of(std::string_view schema) {
  return fmt::format(R"({{"schema":{{"$ref":"#/components/schemas/{}"}}}})", schema);
}

std::string responses_of(const Route& route) {
  const auto format = std::ranges::find(route.parameters, format_option.name, &OptionSpec::name);
  const bool has_formats = route.method == "GET" && format != route.parameters.end();
  Replies replies{.schema = has_formats ? "Listing" : "Report"};
  if (!route.pattern.starts_with("/v1/")) replies = {.other_types = "*/*"};
  const std::string key = fmt::format("{} {}", route.method, route.pattern);
  const auto* unusual = std::ranges::find(unusual_replies, key, &Replies::route);
  if (unusual != unusual_replies.end()) replies = *unusual;

  JsonObject content;
  if (!replies.schema.empty()) content.raw("application/json", json_of(replies.schema));
  for (const std::string_view type : split(replies.other_types, ' ')) {
    if (!type.empty()) content.raw(type, "{}");
  }
  for (const auto& [name, type] : format_types) {
    if (has_formats && std::ranges::count(split(format->value, '|'), name) != 0)
      content.raw(type, "{}");
  }
  JsonObject responses;
  for (const std::string_view status : split(replies.statuses, ' ')) {
    const auto code = static_cast<Status>(parse_count(status).value_or(0));
    JsonObject response;
    response.text("description", reason_phrase(code));
    if (code != Status::no_content) response.raw("content", content.finish());
    responses.raw(status, response.finish());
  }
  if (route.access != Access::write) {
    responses.raw("304", R"({"description":"If-None-Match has the ETag, where there is one"})");
  }
  return responses
      .raw("default", R"({"description":"An error","content":{"application/problem+json":)" +
                          json_of("Problem") + "}}")
      .finish();
}

JsonObject parameter_of(const OptionSpec& option) {
  std::string name(option.name);
  std::ranges::replace(name, '-', '_');
  JsonObject schema;
  schema.text("type", option.value.empty() ? "boolean" : "string");
  const std::vector<std::string_view> choices = split(option.value, '|');
  const bool is_choice = choices.size() > 1 && lower_case(option.value) == option.value;
  if (is_choice) schema.texts("enum", {choices.begin(), choices.end()});
  const bool has_form = !option.value.empty() && !is_choice;
  const std::string help = with_parameter_names(option.help);
  return JsonObject()
      .text("name", name)
      .text("in", "query")
      .text("description", has_form ? fmt::format("`{}`: {}", option.value, help) : help)
      .raw("schema", schema.finish());
}

/// As in `get_v1_datasets_name_rows`.
std::string id_of(const Route& route) {
  std::string id = lower_case(route.method);
  for (const char c : route.pattern) {
    if (is_letter(c) || is_digit(c) || c == '/') id += c == '/' ? '_' : c;
  }
  return id;
}

std::string operation_of(const Route& route) {
  std::vector<JsonObject> parameters;
  if (const std::size_t open = route.pattern.find('{'); open != std::string_view::npos) {
    const std::string_view rest = route.pattern.substr(open + 1);
    JsonObject& name = parameters.emplace_back();
    name.text("name", rest.substr(0, rest.find_first_of(".}")))
        .raw("in", R"("path","required":true,"schema":{"type":"string"})");
    if (rest.ends_with("...}")) name.text("description", "It may hold slashes");
  }
  for (const OptionSpec& option : route.parameters) parameters.push_back(parameter_of(option));
  if (route.reads_own_query) {
    parameters.emplace_back()
        .text("name", "others")
        .text("in", "query")
        .raw("schema", R"({"type":"object","additionalProperties":{"type":"string"}})");
  }
  // By Access.
  constexpr std::array<std::string_view, 3> security{"[]", R"([{},{"token":["read"]}])",
                                                     R"([{"token":["write"]}])"};
  JsonObject operation;
  operation.text("operationId", id_of(route))
      .text("summary", route.summary)
      .objects("parameters", parameters)
      .raw("security", security.at(static_cast<std::size_t>(route.access)));
  if (route.cost == Cost::upload) operation.raw("requestBody", R"({"content":{"*/*":{}}})");
  return operation.raw("responses", responses_of(route)).finish();
}

}  // namespace

std::string describe_routes(std::span<const Route> routes) {
  std::map<std::string, JsonObject> by_path;
  for (const Route& route : routes) {
    std::string path(route.pattern);
    if (path.ends_with("...}")) path.erase(path.size() - 4, 3);
    by_path[path].raw(lower_case(route.method), operation_of(route));
  }
  JsonObject paths;
  for (const auto& [path, operations] : by_path) paths.raw(path, operations.finish());
  return JsonObject()
      .text("openapi", "3.1.0")
      .raw("info", R"({"title":"hymet","version":"1"})")
      .raw("paths", paths.finish())
      .raw("components", components)
      .finish();
}

}  // namespace hymet::http
