#pragma once

#include <string>

#include "core/cell.hpp"
#include "core/time.hpp"

namespace hymet {

// These append bytes that order as the values do, and of which none is a prefix of another.
// Numbers come before texts, and blanks last in either direction.

void put_sort_key(std::string& out, Cell cell, const TextPool& texts, bool descending = false);
void put_sort_key(std::string& out, Time time, bool descending);

}  // namespace hymet
