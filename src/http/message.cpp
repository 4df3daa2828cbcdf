#include "http/message.hpp"

#include <algorithm>
#include <stdexcept>

#include "formats/listing.hpp"
#include "service/reply.hpp"

namespace hymet::http {

std::string_view reason_phrase(Status status) {
  switch (status) {
      // clang-format off
    case Status::ok:                     return "OK";
    case Status::created:                return "Created";
    case Status::accepted:               return "Accepted";
    case Status::no_content:             return "No Content";
    case Status::partial_content:        return "Partial Content";
    case Status::not_modified:           return "Not Modified";
    case Status::bad_request:            return "Bad Request";
    case Status::unauthorized:           return "Unauthorized";
    case Status::forbidden:              return "Forbidden";
    case Status::not_found:              return "Not Found";
    case Status::method_not_allowed:     return "Method Not Allowed";
    case Status::request_timeout:        return "Request Timeout";
    case Status::conflict:               return "Conflict";
    case Status::precondition_failed:    return "Precondition Failed";
    case Status::content_too_large:      return "Content Too Large";
    case Status::unsupported_media_type: return "Unsupported Media Type";
    case Status::range_not_satisfiable:  return "Range Not Satisfiable";
    case Status::unprocessable_content:  return "Unprocessable Content";
    case Status::too_many_requests:      return "Too Many Requests";
    case Status::header_too_large:       return "Request Header Fields Too Large";
    case Status::internal_error:         return "Internal Server Error";
    case Status::not_implemented:        return "Not Implemented";
    case Status::bad_gateway:            return "Bad Gateway";
    case Status::gateway_timeout:        return "Gateway Timeout";
    case Status::unavailable:            return "Service Unavailable";
    case Status::insufficient_storage:   return "Insufficient Storage";
      // clang-format on
  }
  return {};
}

Fields& Fields::add(std::string_view name, std::string_view value) {
  if (std::ranges::any_of(value, [](char c) { return c == '\r' || c == '\n'; })) {
    throw std::logic_error("a header's value holds a line end");
  }
  lines_.append(name).append(": ").append(value).append("\r\n");
  return *this;
}

std::optional<std::string_view> Fields::find(std::string_view name) const {
  const auto same_letter = [](char a, char b) { return (a | 0x20) == (b | 0x20); };
  for (std::string_view rest = lines_; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\r'));
    if (line.size() > name.size() && line[name.size()] == ':' &&
        std::ranges::equal(line.substr(0, name.size()), name, same_letter)) {
      return line.substr(name.size() + 2);
    }
    rest.remove_prefix(line.size() + 2);
  }
  return std::nullopt;
}

Response make_response(Status status, std::string_view media_type, std::unique_ptr<Stream> body) {
  Response response{.status = status, .body = std::move(body)};
  response.fields.add("Content-Type", media_type);
  return response;
}

Response json_response(Status status, std::string json) {
  if (!json.ends_with('\n')) json += '\n';
  Reply reply = whole_reply(media_type(Format::json), std::move(json));
  return make_response(status, reply.media_type, std::move(reply.body));
}

}  // namespace hymet::http
