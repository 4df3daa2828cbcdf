#pragma once

#include <string>
#include <string_view>

#include "core/progress.hpp"
#include "service/demo/province.hpp"
#include "service/store.hpp"

namespace hymet::demo {

inline constexpr std::string_view products_folder = "demo/";

/// The name of an hour's radar picture.
std::string radar_name(Hour hour);

/// Archives a radar picture and a grid of rain for each hour of the last two days, and the
/// cascade's files.
void add_products(Store& store, const Province& province, Progress& progress);

}  // namespace hymet::demo
