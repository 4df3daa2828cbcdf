#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/time.hpp"
#include "http/message.hpp"

namespace hymet::http {

/// A request that has been answered, or whose reply was cut off.
struct Exchange {
  const Request& request;
  std::string_view peer;  ///< The IP address that it came from.
  const Response& response;
  std::uint64_t body_bytes;  ///< Those that were sent.
  Micros duration;
  bool is_whole;

  /// `hit` or `miss`, or empty if the reply did not go by way of the cache.
  std::string_view cache_outcome() const {
    const std::string_view status = response.fields.find("Cache-Status").value_or("");
    if (status.starts_with("hymet; hit")) return "hit";
    return status.starts_with("hymet; fwd") && !status.starts_with("hymet; fwd=bypass") ? "miss"
                                                                                        : "";
  }
};

}  // namespace hymet::http
