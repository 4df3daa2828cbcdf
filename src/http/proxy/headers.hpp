#pragma once

// Header fields as a list that can be edited. Every `name` here is in lower case.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "http/message.hpp"
#include "net/http_client.hpp"

namespace hymet::http {

HeaderList list_of(const Fields& fields);
Fields fields_of(const HeaderList& headers);

bool is_named(std::string_view given, std::string_view name);
/// All values under a name, joined by commas.
std::optional<std::string> value_of(const HeaderList& headers, std::string_view name);
/// The items of a field that is a list, in lower case.
std::vector<std::string> items_of(const HeaderList& headers, std::string_view name);
void remove(HeaderList& headers, std::initializer_list<std::string_view> names);

/// Without the fields that belong to one connection (RFC 9110, section 7.6.1), or frame its body.
HeaderList end_to_end(HeaderList headers);

}  // namespace hymet::http
