#pragma once

#include <optional>
#include <string_view>

#include "observations/dataset.hpp"

namespace hymet {

/// Whose list of names an element is in, which also tells how its special values are written.
enum class Convention : std::uint8_t { none, cma, sl323 };

Convention convention_of(std::string_view element_name);

/// The kind, for set_kind(), of an unmistakable English or Chinese name for the wind's direction or
/// an amount of precipitation, such as `Wind Dir (deg)` or `降水量`.
std::optional<std::string_view> everyday_kind(std::string_view name);

/// A new element, with the unit, kind and period that CMA or SL 323 gives its name, in any letter
/// case. Any other name has no unit, and is an instant unless it has an everyday_kind().
Element known_element(std::string_view name);

}  // namespace hymet
