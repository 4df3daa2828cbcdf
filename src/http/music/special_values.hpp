#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "core/cell.hpp"

namespace hymet::http::music {

inline constexpr std::string_view missing_value = "999999";

/// What MUSIC writes for the states other than missing.
inline constexpr std::array<std::pair<Cell::Tag, std::string_view>, 4> special_values{
    {{Cell::trace, "999990"},
     {Cell::not_observed, "999998"},
     {Cell::calm, "999017"},
     {Cell::variable, "999997"}}};

}  // namespace hymet::http::music
