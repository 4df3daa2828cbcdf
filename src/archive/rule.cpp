#include "archive/rule.hpp"

#include <algorithm>
#include <array>
#include <ctime>

#include "archive/file_name.hpp"
#include "archive/name_reading.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"
#include "formats/utf8.hpp"

namespace hymet {
namespace {

constexpr std::size_t longest_pattern = 100;

std::string expand(const std::string& pattern, Micros time) {
  const std::time_t seconds = floor_divide(time, micros_per_second);
  std::tm fields{};
  gmtime_r(&seconds, &fields);
  std::array<char, 8 * longest_pattern> text;  // NOLINT(*-member-init): strftime fills it
  return {text.data(), std::strftime(text.data(), text.size(), pattern.c_str(), &fields)};
}

}  // namespace

std::string_view code_fault(std::string_view code) {
  constexpr std::size_t longest = 64;
  if (code.empty() || code.size() > longest) return "it must have 1 to 64 bytes";
  const auto is_barred = [](char c) { return (c >= 0 && c < ' ') || c == ',' || c == '"'; };
  if (std::ranges::any_of(code, is_barred)) return "it holds a comma, quote or control character";
  return is_utf8(code) ? "" : "it is not UTF-8";
}

std::string_view pack_pattern_fault(std::string_view pattern) {
  if (pattern.size() > longest_pattern) return "it is longer than 100 bytes";
  for (auto at = pattern.find('%'); at != std::string_view::npos; at = pattern.find('%', at + 2)) {
    if (pattern.find_first_of("YymdjGVHM%", at + 1) != at + 1) {
      return "after % it may have only Y, y, m, d, j, G, V, H, M or %";
    }
  }
  return name_fault(pattern);
}

const Rule& rule_for(std::span<const Rule> rules, const std::string& name) {
  static const Rule no_rule;
  if (rules.empty()) return no_rule;
  const std::string lower = lower_case(name);
  const auto found = std::ranges::find_if(
      rules, [&](const Rule& rule) { return glob_matches(lower_case(rule.match), lower); });
  return found != rules.end() ? *found : no_rule;
}

Placement apply_rules(std::span<const Rule> rules, const FileClaims& claims, FileFacts& file) {
  const Rule& rule = rule_for(rules, file.name);
  NameReading reading = read_name(file.name);
  file.time = claims.time.value_or(reading.time.value_or(claims.modified.value_or(file.received)));
  file.station = std::move(reading.station);
  file.code = claims.code;
  if (file.code.empty()) file.code = rule.code.empty() ? reading.code : rule.code;

  const std::string family = reading.family.empty() ? "files" : reading.family;
  std::string pattern = rule.folder.empty() && rule.pack.empty() ? family : rule.folder;
  if (!pattern.empty()) pattern += '/';
  pattern += rule.pack;
  const bool is_monthly = reading.family.empty() && rule.keep == 0;
  if (rule.pack.empty()) pattern += family + (is_monthly ? "_%Y%m" : "_%Y%m%d");
  // A pack goes whole, so files that are kept for different times must not share one.
  const auto would_share = [&rule](const Rule& other) {
    return other.keep != rule.keep && other.folder == rule.folder && other.pack == rule.pack;
  };
  if (rule.keep != 0 && (rule.pack.empty() || std::ranges::any_of(rules, would_share))) {
    pattern += "_keep" + format_duration(rule.keep);
  }
  return {expand(pattern, file.time), rule.codec};
}

}  // namespace hymet
