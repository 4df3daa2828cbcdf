#include "http/caching.hpp"

#include <fmt/core.h>

#include "core/checksum.hpp"
#include "core/text.hpp"
#include "http/conditions.hpp"

namespace hymet::http {
namespace {

/// Adds `ending` to a response's body.
void append(Response& response, std::string ending) {
  if (ending.empty()) return;
  if (response.length) *response.length += ending.size();
  response.body =
      make_stream([start = std::move(response.body), ending = std::move(ending)](std::string& out) {
        if (start && start->read(out)) return true;
        out += ending;
        return false;
      });
}

}  // namespace

bool wants_refresh(const Request& request) {
  const auto control = request.fields.find("Cache-Control");
  return lower_case(control ? *control : request.fields.find("Pragma").value_or(""))
             .find("no-cache") != std::string::npos;
}

void set_body(Response& response, Served served) {
  if (served.entry) {
    response.length = served.entry->body.size();
    response.start = {served.entry, &served.entry->body};
  } else {
    response.length = served.streamed.length;
    response.body = std::move(served.streamed.body);
  }
}

Response answer_cached(const Request& request, Cache& cache, Cacheable cacheable,
                       std::string ending) {
  Policy& policy = cacheable.policy;
  policy.refresh = wants_refresh(request);
  Response response;
  // Browsers and proxies must ask each time, since only this server knows of writes.
  response.fields.add("Cache-Control", "no-cache");
  const auto client_has = [&](std::string_view weakness, std::string_view digest) {
    const std::string tag = fmt::format("\"{}\"", digest);
    response.fields.add("ETag", fmt::format("{}{}", weakness, tag));
    if (is_unmodified(request, tag)) response.status = Status::not_modified;
    return response.status == Status::not_modified;
  };

  // The tag is weak, because equal rows may come with a later revision's number.
  if (policy.is_versioned && policy.max_age != 0 &&
      client_has("W/", to_hex(cacheable.key.bytes().substr(0, 16)))) {
    response.fields.add("Cache-Status", "hymet; hit; detail=etag");
    return response;
  }
  Served served = cache.get(cacheable);
  response.fields.add("Cache-Status", served.status());
  if (!policy.is_versioned) {
    response.fields.add("Age", std::to_string(served.age / micros_per_second));
    if (served.entry && client_has("", served.entry->tag)) return response;
  }
  response.fields.add("Content-Type", served.head());
  set_body(response, std::move(served));
  append(response, std::move(ending));
  return response;
}

}  // namespace hymet::http
