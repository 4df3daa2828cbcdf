#pragma once

#include <string>
#include <string_view>

namespace hymet {

/// Appends a text as one CSV field, quoted where it has to be. A text that a spreadsheet would run
/// as a formula gets an apostrophe in front, which strip_formula_guard() removes again.
void append_csv_text(std::string& out, std::string_view text);

/// Undoes that apostrophe; any other field comes back as it is.
std::string_view strip_formula_guard(std::string_view field);

/// Appends UTF-8 text as a JSON string, with its quotes.
void append_json_text(std::string& out, std::string_view text);

}  // namespace hymet
