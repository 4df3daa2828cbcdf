#pragma once

// Room for the texts of a chart, whose font is whichever sans-serif the viewer has.

#include <string>
#include <string_view>

namespace hymet::output {

/// A generous width for UTF-8 text, in units of the font's size.
double text_width(std::string_view text);

/// The text, cut and ended with an ellipsis if it is wider than `room`.
std::string fitted(std::string_view text, double room);

}  // namespace hymet::output
