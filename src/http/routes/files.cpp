#include "service/files.hpp"

#include <fmt/core.h>

#include "core/checksum.hpp"
#include "core/text.hpp"
#include "http/conditions.hpp"
#include "http/routes/route.hpp"
#include "http/url.hpp"

namespace hymet::http {
namespace {

std::string entity_tag(const FileFacts& file) { return '"' + to_hex(file.hash.bytes()) + '"'; }

Response list(Call& call) {
  FilePage page = list_files(call.store, call.options, Format::json);
  Response response = make_response(Status::ok, page.media_type, std::move(page.body));
  if (page.next.empty()) return response;
  std::string query;
  for (const auto& [name, value] : call.options.entries()) {
    if (name != "cursor") query += fmt::format("{}={}&", name, percent_encoded(value));
  }
  response.fields.add("Link", fmt::format(R"(</v1/files?{}cursor={}>; rel="next")", query,
                                          percent_encoded(page.next)));
  return response;
}

/// Anyone who can write may have archived a page with a script. The sandbox keeps every file out
/// of this server's origin, and the kinds that can hold scripts are downloaded rather than shown.
void describe_safely(Fields& fields, std::string_view media_type) {
  fields.add("Content-Type", media_type).add("Content-Security-Policy", "sandbox");
  for (const std::string_view active : {"html", "xml", "pdf"}) {
    if (media_type.find(active) == std::string_view::npos) continue;
    fields.add("Content-Disposition", "attachment");
    return;
  }
}

Response store(Call& call) {
  check_file_name(call.store, call.name);
  const Upload upload(call.request, call.store, call.writes);
  const PutFile put = upload.file() != nullptr
                          ? put_file(call.store, call.name, *upload.file(), call.options)
                          : put_file(call.store, call.name, upload.bytes(), call.options);
  Response response =
      json_response(put.outcome == FileOutcome::added ? Status::created : Status::ok, put.json());
  response.fields.add("ETag", entity_tag(put.file));
  return response;
}

}  // namespace

Response fetch_file(Call& call) {
  FileEntry file = find_file(call.store, call.name, call.options);
  const std::string tag = entity_tag(file);
  Response response;
  response.fields.add("ETag", tag).add("Cache-Control", "no-cache").add("Accept-Ranges", "bytes");
  if (is_unmodified(call.request, tag)) {
    response.status = Status::not_modified;
    return response;
  }
  describe_safely(response.fields, file_media_type(file.format));
  const auto range = wanted_range(call.request, tag, file.size);
  const auto [first, count] = range.value_or(ByteRange{0, file.size});
  if (range) {
    response.status = Status::partial_content;
    response.fields.add("Content-Range",
                        fmt::format("bytes {}-{}/{}", first, first + count - 1, file.size));
  }
  response.length = count;
  response.body = read_file(call.store, std::move(file), first, count);
  return response;
}

void add_file_routes(std::vector<Route>& routes) {
  routes.push_back({"GET", "/v1/files", "Find files", Access::read, specs(list_file_options()),
                    list, Cost::query});
  routes.push_back({"GET", "/v1/files/{name...}", "Fetch a file, or a range of it", Access::read,
                    specs(find_file_options()), fetch_file});
  routes.push_back({"PUT", "/v1/files/{name...}", "Archive the body as a file", Access::write,
                    specs(put_file_options()), store, Cost::upload});
}

}  // namespace hymet::http
