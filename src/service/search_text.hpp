#pragma once

// What it means for a text to match a search.

#include <span>
#include <string>
#include <string_view>

#include "archive/file_entry.hpp"

namespace hymet {

/// Appends UTF-8 without letter case, and with full-width forms as ASCII. Other bytes stay.
void append_folded(std::string& out, std::string_view text);

/// Appends a folded field to a text that is searched. No word matches across two fields.
inline void append_field(std::string& out, std::string_view field) {
  append_folded(out, field);
  out += '\n';
}

/// A file's name, code, format and station, as fields.
std::string search_text(const FileFacts& file);

bool has_words(std::string_view folded, std::span<const std::string> words);

}  // namespace hymet
