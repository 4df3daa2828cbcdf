#pragma once

#include "http/message.hpp"

namespace hymet::http {

/// Compresses a large reply with gzip as it goes out, if the client asks and it is of a kind that
/// shrinks. The cache holds replies uncompressed, so one entry serves every client. A reply that
/// offers ranges, or that another server made, is left as it is.
Response compressed(const Request& request, Response response);

}  // namespace hymet::http
