#pragma once

#include <string>
#include <string_view>

namespace hymet {

struct Authority {
  std::string_view host;  ///< Without an IPv6 address's brackets.
  std::string_view port;  ///< Empty if there is none.
};

Authority split_authority(std::string_view authority);

/// A `%` that two hexadecimal digits do not follow stays as it is, as in `time_format=%Y%m%d`.
std::string percent_decoded(std::string_view text);
/// Escapes all but letters, digits and `-._~`, and any characters in `kept`.
std::string percent_encoded(std::string_view text, std::string_view kept = {});

}  // namespace hymet
