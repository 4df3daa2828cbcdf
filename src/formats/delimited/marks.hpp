#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace hymet {

// The vector kernels of the scanner. Their text must be followed by a Window's padding.

/// A bit for each of 64 bytes, lowest first.
struct Marks {
  std::uint64_t wanted;
  /// Control characters, anything up to an apostrophe, and all beyond ASCII: each byte that could
  /// end a row, or make a field differ from its text.
  std::uint64_t awkward;
};

/// Marks the text, where `ordinary` is never awkward. Both bits just past the text are set too, so
/// that a search for the next one needs no bound.
std::vector<Marks> mark_bytes(std::string_view text, std::array<char, 4> wanted, char ordinary);

/// A bit for each of the next 64 bytes, set for a bracket, brace, quote, backslash or line feed.
std::uint64_t mark_json(const char* text);

std::uint64_t count_bytes(std::string_view text, char wanted);

}  // namespace hymet
