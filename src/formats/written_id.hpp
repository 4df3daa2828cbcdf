#pragma once

#include <string_view>

namespace hymet {

/// An id without what pasting and spreadsheets put around it: blanks of any width, and the
/// `="01001"` or `'01001` that keeps a leading zero.
std::string_view bare_id(std::string_view text);

}  // namespace hymet
