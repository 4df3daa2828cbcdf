#pragma once

#include <cstdint>
#include <string_view>

namespace hymet {

bool is_utf8(std::string_view text);

/// Throws Fault::bad_input, naming the line and `--encoding`, unless the text is valid UTF-8.
/// `line` is the number of its first line.
void require_utf8(std::string_view source_name, std::string_view text, std::uint64_t line);

}  // namespace hymet
