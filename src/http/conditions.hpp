#pragma once

// Conditional and range requests (RFC 9110, sections 13 and 14).

#include <cstdint>
#include <optional>
#include <string_view>

#include "http/message.hpp"

namespace hymet::http {

/// Whether the client already has what this entity tag names. Throws a Refusal if it asked for
/// another tag with `If-Match`.
bool is_unmodified(const Request& request, std::string_view tag);

struct ByteRange {
  std::uint64_t first;
  std::uint64_t count;
};

/// The one range that is wanted of `size` bytes. Nothing means all of them: the request has no
/// range, several, one that cannot be read, or one for another tag. Throws a Refusal for a range
/// that lies past the end.
std::optional<ByteRange> wanted_range(const Request& request, std::string_view tag,
                                      std::uint64_t size);

}  // namespace hymet::http
