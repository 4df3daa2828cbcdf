#include "formats/escape.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "formats/utf8.hpp"

namespace hymet {
namespace {

/// Apostrophes that the text already starts with are looked past, so the guard is reversible.
bool needs_formula_guard(std::string_view text) {
  const auto first = text.find_first_not_of('\'');
  if (first == std::string_view::npos) return false;
  const char c = text[first];
  return c == '=' || c == '+' || c == '-' || c == '@' || c == '\t' || c == '\r';
}

}  // namespace

void append_csv_text(std::string& out, std::string_view text) {
  // Semicolons and tabs separate fields in some spreadsheets, and '#' starts a comment line.
  const auto is_special = [](char c) {
    return c == ',' || c == ';' || c == '\t' || c == '"' || c == '\r' || c == '\n';
  };
  const bool in_quotes = std::ranges::any_of(text, is_special) || text.starts_with(' ') ||
                         text.starts_with('#') || text.ends_with(' ');
  if (in_quotes) out += '"';
  if (needs_formula_guard(text)) out += '\'';
  if (!in_quotes) {
    out += text;
    return;
  }
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

std::string_view strip_formula_guard(std::string_view field) {
  return field.starts_with('\'') && needs_formula_guard(field) ? field.substr(1) : field;
}

void append_json_text(std::string& out, std::string_view text) {
  // One stray byte, from a path or a parameter, would make a whole reply unreadable.
  const auto is_ascii = [](char c) { return (c & 0x80) == 0; };
  const bool is_text = std::ranges::all_of(text, is_ascii) || is_utf8(text);
  out += '"';
  for (const char c : text) {
    if (!is_text && !is_ascii(c)) {
      fmt::format_to(std::back_inserter(out), "%{:02X}", static_cast<unsigned char>(c));
      continue;
    }
    if (static_cast<unsigned char>(c) < ' ') {
      fmt::format_to(std::back_inserter(out), "\\u{:04x}", static_cast<int>(c));
      continue;
    }
    if (c == '"' || c == '\\') out += '\\';
    out += c;
  }
  out += '"';
}

}  // namespace hymet
