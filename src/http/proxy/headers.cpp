#include "http/proxy/headers.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace hymet::http {

HeaderList list_of(const Fields& fields) {
  HeaderList headers;
  for (const std::string_view line : split(fields.lines(), '\n')) {
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) continue;
    headers.emplace_back(line.substr(0, colon), trimmed(line.substr(colon + 1)));
  }
  return headers;
}

Fields fields_of(const HeaderList& headers) {
  Fields fields;
  for (const auto& [name, value] : headers) fields.add(name, value);
  return fields;
}

bool is_named(std::string_view given, std::string_view name) {
  return given.size() == name.size() && lower_case(given) == name;
}

std::optional<std::string> value_of(const HeaderList& headers, std::string_view name) {
  std::optional<std::string> joined;
  for (const auto& [given, value] : headers) {
    if (is_named(given, name)) joined = joined ? std::move(*joined) + ", " + value : value;
  }
  return joined;
}

std::vector<std::string> items_of(const HeaderList& headers, std::string_view name) {
  const std::string list = value_of(headers, name).value_or("");
  std::vector<std::string> items;
  for (const std::string_view item : split(list, ',')) {
    if (!trimmed(item).empty()) items.push_back(lower_case(trimmed(item)));
  }
  return items;
}

void remove(HeaderList& headers, std::initializer_list<std::string_view> names) {
  std::erase_if(headers, [&](const auto& header) {
    return std::ranges::any_of(names, [&](auto name) { return is_named(header.first, name); });
  });
}

HeaderList end_to_end(HeaderList headers) {
  std::vector<std::string> named = items_of(headers, "connection");
  std::ranges::sort(named);
  std::erase_if(headers, [&](const auto& header) {
    return !named.empty() && std::ranges::binary_search(named, lower_case(header.first));
  });
  remove(headers, {"connection", "keep-alive", "proxy-connection", "proxy-authorization",
                   "proxy-authenticate", "te", "trailer", "transfer-encoding", "upgrade", "expect",
                   "content-length"});
  return headers;
}

}  // namespace hymet::http
