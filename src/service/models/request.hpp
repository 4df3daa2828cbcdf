#pragma once

#include <string>
#include <string_view>

#include "service/store.hpp"

namespace hymet {

/// A request as its model gets it: in canonical JSON, with the stored values in place of each
/// `{"$series": QUERY}` and `{"$table": QUERY}`. All queries of one dataset read one revision.
std::string resolve_request(const Store& store, std::string_view request);

}  // namespace hymet
