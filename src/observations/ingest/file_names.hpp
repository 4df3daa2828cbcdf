#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/origin.hpp"
#include "core/time_text.hpp"

namespace hymet {

struct NameParts {
  std::optional<std::string> station;
  std::optional<WrittenTime> time;
};

/// Matches a whole name against text with `*`, `{station}` and `{time:FORMAT}` in it. Throws
/// Fault::usage for a malformed pattern.
std::optional<NameParts> match_name(std::string_view pattern, std::string_view name);

/// The correction mark that ends a part of a name, as in `..._FTM-CCA.txt` or `...210600CCB_C_...`.
Rank rank_in_name(std::string_view name);

}  // namespace hymet
