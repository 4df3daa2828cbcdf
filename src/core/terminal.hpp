#pragma once

#include <string>
#include <string_view>

namespace hymet {

/// A text that cannot steer a terminal: control characters, but for tabs and line ends, are
/// spelled out as in `\x1b`.
std::string with_controls_shown(std::string_view text);

}  // namespace hymet
