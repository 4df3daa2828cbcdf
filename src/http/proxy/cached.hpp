#pragma once

#include <optional>
#include <string_view>

#include "http/proxy/upstream.hpp"

namespace hymet::http {

/// Answers from the cache, or through it. `body` is all of the request's. A HEAD can use the entry
/// of a GET but not make one, so it may get nothing.
std::optional<Response> answer_through_cache(Passage passage, std::string_view body);

}  // namespace hymet::http
