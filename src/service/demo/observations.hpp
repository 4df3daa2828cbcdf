#pragma once

#include <array>
#include <string_view>

#include "core/progress.hpp"
#include "service/demo/province.hpp"
#include "service/store.hpp"

namespace hymet::demo {

/// Who the demo's loads are from, in history.
inline constexpr std::string_view user_name = "hymet demo";

/// A temperature that was sent 20 degrees too high, and then corrected.
struct Mistake {
  std::size_t site;
  Hour hours_ago;
};
inline constexpr std::array<Mistake, 3> mistakes{{{0, 30}, {17, 77}, {52, 200}}};

/// Makes whichever of the demo's datasets, and of the corrections, are not yet in the store.
void load_observations(Store& store, const Province& province, Progress& progress);

}  // namespace hymet::demo
