#include "http/message.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "core/text.hpp"
#include "formats/listing.hpp"
#include "service/reply.hpp"

namespace hymet::http {

std::string_view reason_phrase(Status status) {
  // A proxied reply may have any status, and one without a phrase is still valid.
  static constexpr auto phrases = std::to_array<std::pair<int, std::string_view>>({
      {200, "OK"},
      {201, "Created"},
      {202, "Accepted"},
      {203, "Non-Authoritative Information"},
      {204, "No Content"},
      {205, "Reset Content"},
      {206, "Partial Content"},
      {207, "Multi-Status"},
      {300, "Multiple Choices"},
      {301, "Moved Permanently"},
      {302, "Found"},
      {303, "See Other"},
      {304, "Not Modified"},
      {307, "Temporary Redirect"},
      {308, "Permanent Redirect"},
      {400, "Bad Request"},
      {401, "Unauthorized"},
      {403, "Forbidden"},
      {404, "Not Found"},
      {405, "Method Not Allowed"},
      {406, "Not Acceptable"},
      {408, "Request Timeout"},
      {409, "Conflict"},
      {410, "Gone"},
      {411, "Length Required"},
      {412, "Precondition Failed"},
      {413, "Content Too Large"},
      {414, "URI Too Long"},
      {415, "Unsupported Media Type"},
      {416, "Range Not Satisfiable"},
      {417, "Expectation Failed"},
      {421, "Misdirected Request"},
      {422, "Unprocessable Content"},
      {423, "Locked"},
      {426, "Upgrade Required"},
      {428, "Precondition Required"},
      {429, "Too Many Requests"},
      {431, "Request Header Fields Too Large"},
      {451, "Unavailable For Legal Reasons"},
      {500, "Internal Server Error"},
      {501, "Not Implemented"},
      {502, "Bad Gateway"},
      {503, "Service Unavailable"},
      {504, "Gateway Timeout"},
      {505, "HTTP Version Not Supported"},
      {507, "Insufficient Storage"},
  });
  for (const auto& [code, phrase] : phrases) {
    if (code == static_cast<int>(status)) return phrase;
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

bool is_secure(const Request& request) {
  // Each proxy adds to these lists, so the client's own hop is first.
  const auto first_hop = [&](std::string_view name) {
    const std::string_view hops = request.fields.find(name).value_or("");
    return lower_case(trimmed(hops.substr(0, hops.find(','))));
  };
  if (const auto scheme = first_hop("X-Forwarded-Proto"); !scheme.empty()) return scheme == "https";
  std::string hop = first_hop("Forwarded");
  std::erase(hop, '"');
  const std::size_t scheme = hop.find("proto=");
  return scheme == std::string::npos ? request.is_encrypted
                                     : hop.substr(scheme).starts_with("proto=https");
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
