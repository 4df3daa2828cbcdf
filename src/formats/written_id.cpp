#include "formats/written_id.hpp"

#include <algorithm>

#include "core/decimal.hpp"
#include "core/text.hpp"

namespace hymet {

std::string_view bare_id(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    text = trimmed(text);
    for (const std::string_view blank : {"\u00A0", "\u3000", "\u200B", "\uFEFF"}) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  std::string_view inner;
  if (text.starts_with('\'')) inner = text.substr(1);
  if (text.starts_with("=\"") && text.ends_with('"')) inner = text.substr(2, text.size() - 3);
  const auto is_plain = [](char c) { return is_digit(c) || is_letter(c); };
  return std::ranges::any_of(inner, is_digit) && std::ranges::all_of(inner, is_plain) ? inner
                                                                                      : text;
}

std::optional<std::string> number_in_id(std::string_view id) {
  std::string ungrouped(id);
  for (std::size_t end = id.size(); end > 4 && id[end - 4] == ','; end -= 4)
    ungrouped.erase(end - 4, 1);
  return plain_spelling(ungrouped);
}

}  // namespace hymet
