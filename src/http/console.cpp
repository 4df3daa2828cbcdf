#include "http/console.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "formats/json_object.hpp"
#include "http/conditions.hpp"

namespace hymet::http {
namespace {

using std::string_view_literals::operator""sv;

struct ConsoleFile {
  std::string_view name;
  std::string_view media_type;
  std::string_view tag;
  std::string_view bytes;
};

constexpr std::array files{
#include "console_files.inc"
};

constexpr std::string_view page_name = "index.html";

/// The name of the file that is asked for, or an empty one.
std::string_view wanted_name(const Request& request) {
  constexpr std::string_view folder = "/console/";
  const std::string_view path = request.path;
  if (request.method != "GET" && request.method != "HEAD") return {};
  if (path == "/") {
    const std::string_view accepted = request.fields.find("Accept").value_or("");
    // Browsers name XHTML too. Java's HTTP client, for one, names only HTML.
    const bool is_browser = accepted.starts_with("text/html") &&
                            (accepted.find(',') == std::string_view::npos ||
                             accepted.find("application/xhtml+xml") != std::string_view::npos);
    return is_browser ? page_name : "";
  }
  return path.starts_with(folder) && !path.ends_with(page_name) ? path.substr(folder.size()) : "";
}

/// The tile server's origin as a policy spells it, or an empty one.
std::string tile_origin(std::string_view tiles) {
  const std::string_view origin =
      tiles.substr(0, tiles.find_first_of("/?#;, \t\r\n", "https://"sv.size()));
  const std::size_t domain = origin.find('.', origin.find("{s}"));
  if (domain == std::string_view::npos) return std::string(origin);
  return fmt::format("{}://*{}", origin.substr(0, origin.find(':')), origin.substr(domain));
}

std::string security_policy(const ConsoleConfig& config) {
  return fmt::format(
      "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
      "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; img-src 'self' data: blob:{}{}",
      config.tiles.empty() ? "" : " ", tile_origin(config.tiles));
}

/// A tile server's URL may hold a key, so it comes by a route that needs read access.
Response show_settings(Call& call) {
  const ConsoleConfig& config = call.store.config.console;
  JsonObject json;
  json.text("user", call.user).text("tiles", config.tiles).text("attribution", config.attribution);
  return json_response(Status::ok, json.finish());
}

}  // namespace

std::optional<Response> answer_console(const Request& request, const ConsoleConfig& config) {
  const auto* const file = std::ranges::find(files, wanted_name(request), &ConsoleFile::name);
  if (file == files.end()) return std::nullopt;
  Response response;
  response.fields.add("ETag", file->tag).add("Cache-Control", "no-cache").add("Vary", "Accept");
  response.fields.add("Content-Security-Policy", security_policy(config));
  if (is_unmodified(request, file->tag)) {
    response.status = Status::not_modified;
    return response;
  }
  response.fields.add("Content-Type", file->media_type);
  response.length = file->bytes.size();
  response.body = make_stream([bytes = file->bytes](std::string& out) {
    out += bytes;
    return false;
  });
  return response;
}

void add_console_route(std::vector<Route>& routes) {
  routes.push_back({"GET",
                    "/v1/console",
                    "Give the name of the caller's token, and the console's settings",
                    Access::read,
                    {},
                    show_settings});
}

}  // namespace hymet::http
