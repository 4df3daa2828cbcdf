#include "observations/ingest/file_names.hpp"

#include <fmt/core.h>

#include <map>
#include <vector>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/written_time.hpp"

namespace hymet {
namespace {

constexpr std::string_view time_field = "{time:";

/// Splits a pattern into single characters and fields in braces.
std::vector<std::string_view> pattern_items(std::string_view pattern) {
  std::vector<std::string_view> items;
  for (std::string_view rest = pattern; !rest.empty(); rest.remove_prefix(items.back().size())) {
    const std::string_view item = rest.substr(0, rest[0] == '{' ? rest.find('}') + 1 : 1);
    if (item.starts_with(time_field)) {
      check_time_format("name-pattern", item);
    } else if (item.size() != 1 && item != "{station}") {
      throw Error(Fault::usage, fmt::format("--name-pattern {} cannot be read", in_quotes(pattern)),
                  "Build it from text, *, {station} and {time:FORMAT}, as in "
                  "'{station}_{time:%Y%m%d}*.csv'.");
    }
    items.push_back(item);
  }
  return items;
}

}  // namespace

std::optional<NameParts> match_name(std::string_view pattern, std::string_view name) {
  // Every length of the name that the items so far can match, with the first way of doing so.
  std::map<std::size_t, NameParts> reached{{0, {}}};
  for (const std::string_view item : pattern_items(pattern)) {
    std::map<std::size_t, NameParts> next;
    for (const auto& [at, parts] : reached) {
      std::string_view rest = name.substr(at);
      if (item.starts_with(time_field)) {
        const auto format = item.substr(time_field.size(), item.size() - time_field.size() - 1);
        if (const auto time = scan_time(rest, format)) {
          next.try_emplace(name.size() - rest.size(), NameParts{parts.station, time});
        }
      } else if (item == "*" || item == "{station}") {
        for (std::size_t end = item == "*" ? at : at + 1; end <= name.size(); ++end) {
          const auto [entry, is_new] = next.try_emplace(end, parts);
          if (!is_new) break;
          if (item != "*") entry->second.station = rest.substr(0, end - at);
        }
      } else if (lower_case(rest.substr(0, 1)) == lower_case(item)) {
        next.try_emplace(at + 1, parts);
      }
    }
    reached = std::move(next);
  }
  const auto whole = reached.find(name.size());
  return whole != reached.end() ? std::optional(whole->second) : std::nullopt;
}

Rank rank_in_name(std::string_view name) {
  for (auto at = name.find("CC", 1); at != std::string_view::npos; at = name.find("CC", at + 1)) {
    const std::string_view mark = name.substr(at, 3);
    const char after = at + 3 < name.size() ? name[at + 3] : '.';
    if (mark.size() == 3 && mark[2] >= 'A' && mark[2] <= 'X' && !is_letter(name[at - 1]) &&
        !is_letter(after) && !is_digit(after)) {
      return parse_rank(mark).value_or(Rank::unmarked);
    }
  }
  return Rank::unmarked;
}

}  // namespace hymet
