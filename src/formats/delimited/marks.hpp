#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace hymet {

// The vector kernels of the scanner. Their text must be followed by a Window's padding.

/// A bit for each byte of the text, lowest first, set where it is one of `wanted`. The bit just
/// past the text is set too, so that a search for the next one needs no bound.
std::vector<std::uint64_t> mark_bytes(std::string_view text, std::array<char, 4> wanted);

/// A bit for each of the next 64 bytes, set for a bracket, brace, quote, backslash or line feed.
std::uint64_t mark_json(const char* text);

std::uint64_t count_bytes(std::string_view text, char wanted);

}  // namespace hymet
