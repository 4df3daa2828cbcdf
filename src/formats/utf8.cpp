#include "formats/utf8.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>

#include "core/text.hpp"
#include "formats/records.hpp"

namespace hymet {

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text); }

void require_utf8(std::string_view source_name, std::string_view text, std::uint64_t line) {
  if (is_utf8(text)) return;
  const std::vector<std::string_view> lines = split(text, '\n');
  const auto wrong = std::ranges::find_if_not(lines, is_utf8);
  throw BadRow{line + (wrong - lines.begin()),
               fmt::format("{} is not valid UTF-8", in_quotes(trimmed(*wrong).substr(0, 60))),
               "Give the file's encoding, as in --encoding gbk or --encoding windows-1252."}
      .error(source_name);
}

}  // namespace hymet
