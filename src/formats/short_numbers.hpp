#pragma once

#include <span>
#include <string_view>

#include "core/cell.hpp"

namespace hymet {

/// Does what read_short_number() does, several fields at a time, for every `stride`-th of `fields`.
/// It may also leave absent a negative number of nine characters.
void read_short_numbers(const std::string_view* fields, std::size_t stride, char mark,
                        std::span<Cell> out);

}  // namespace hymet
