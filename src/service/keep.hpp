#pragma once

#include "core/text.hpp"
#include "core/time_text.hpp"

namespace hymet {

inline constexpr std::string_view keep_remedy =
    "Write it in days, as in 30d or 3650d, or give forever.";

/// How long files or rows are kept, where 0 is for ever. Nothing if that is unclear, as `0d` is,
/// or `6m`, which is minutes where months may be meant.
inline std::optional<Micros> parse_keep(std::string_view text) {
  if (lower_case(text) == "forever") return 0;
  const auto keep = parse_duration(text);
  return keep.value_or(0) != 0 && !lower_case(text).ends_with('m') ? keep : std::nullopt;
}

}  // namespace hymet
