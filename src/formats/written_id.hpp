#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hymet {

/// An id without what pasting and spreadsheets put around it: blanks of any width, and the
/// `="01001"` or `'01001` that keeps a leading zero.
std::string_view bare_id(std::string_view text);

/// The number that a spreadsheet would see in an id, such as `01001` or `57,679`, in plain
/// spelling.
std::optional<std::string> number_in_id(std::string_view id);

}  // namespace hymet
