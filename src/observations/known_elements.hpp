#pragma once

#include <string_view>

#include "observations/dataset.hpp"

namespace hymet {

/// Whose list of names an element is in, which also tells how its special values are written.
enum class Convention : std::uint8_t { none, cma, sl323 };

Convention convention_of(std::string_view element_name);

/// A new element, with the unit, kind and period that CMA or SL 323 gives its name, in any letter
/// case. Any other name is an instant with no unit.
Element known_element(std::string_view name);

}  // namespace hymet
