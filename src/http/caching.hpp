#pragma once

// How answers from the cache go out: `ETag`, 304, `Age` and `Cache-Status`.

#include <string>

#include "cache/cache.hpp"
#include "http/message.hpp"

namespace hymet::http {

/// Whether the request says `Cache-Control: no-cache`.
bool wants_refresh(const Request& request);

/// Answers from the cache, or through it. The answer's head must be its media type. `ending`
/// follows the body.
Response answer_cached(const Request& request, Cache& cache, Cacheable cacheable,
                       std::string ending = {});

/// Gives a response the body of an answer, without copying one that is whole.
void set_body(Response& response, Served served);

}  // namespace hymet::http
