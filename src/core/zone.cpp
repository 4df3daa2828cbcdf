#include "core/zone.hpp"

#include <cctz/civil_time.h>
#include <cctz/time_zone.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>

#include "core/error.hpp"
#include "core/text.hpp"

namespace hymet {
namespace {

using Second = cctz::time_point<cctz::seconds>;

constexpr Micros forever = std::numeric_limits<Micros>::max();

Micros micros_of(Second second) { return second.time_since_epoch().count() * micros_per_second; }

/// cctz also takes paths and `localtime`, which would let the machine's settings in.
bool is_database_name(std::string_view name) {
  const auto allowed = [](char c) {
    return is_letter(c) || is_digit(c) || std::string_view("/_+-").find(c) != std::string::npos;
  };
  return !name.empty() && name[0] >= 'A' && name[0] <= 'Z' && std::ranges::all_of(name, allowed);
}

}  // namespace

std::optional<Micros> parse_offset(std::string_view text) {
  if (text.size() < 2 || (text[0] != '+' && text[0] != '-')) return std::nullopt;
  const std::string_view body = text.substr(1);
  std::vector<std::string_view> parts = split(body, ':');
  if (parts.size() == 1 && body.size() == 4) parts = {body.substr(0, 2), body.substr(2)};
  constexpr std::array units{micros_per_hour, micros_per_minute, micros_per_second};
  if (parts.size() > units.size()) return std::nullopt;
  Micros offset = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const auto count = parse_count(parts[i]);
    if (!count || parts[i].size() > 2 || *count > (i == 0 ? 18 : 59)) return std::nullopt;
    offset += static_cast<Micros>(*count) * units[i];
  }
  return text[0] == '-' ? -offset : offset;
}

std::string format_offset(Micros offset) {
  const Micros seconds = std::abs(offset) / micros_per_second;
  std::string text =
      fmt::format("{}{:02}:{:02}", offset < 0 ? '-' : '+', seconds / 3600, seconds / 60 % 60);
  if (seconds % 60 != 0) text += fmt::format(":{:02}", seconds % 60);
  return text;
}

Zone Zone::parse(std::string_view name) {
  Zone zone;
  const std::string lower = lower_case(name);
  if (lower == "utc" || lower == "z" || lower == "gmt") return zone;
  const bool prefixed = lower.starts_with("utc") || lower.starts_with("gmt");
  if (const auto offset = parse_offset(name.substr(prefixed ? 3 : 0))) {
    zone.fixed_offset_ = *offset;
    if (*offset != 0) zone.name_ = format_offset(*offset);
    return zone;
  }
  cctz::time_zone rules;
  if (!is_database_name(name) || !cctz::load_time_zone(std::string(name), &rules)) {
    throw Error(Fault::usage, fmt::format("unknown time zone {}", in_quotes(name)),
                "Give a name such as Asia/Shanghai or UTC, or an offset such as +08:00.");
  }
  zone.name_ = name;
  zone.rules_ = std::make_shared<const cctz::time_zone>(rules);
  return zone;
}

Zone::Stretch Zone::stretch_at(Micros utc) const {
  if (!rules_) return {-forever, forever, fixed_offset_};
  const Second second{cctz::seconds(floor_divide(utc, micros_per_second))};
  Stretch stretch{-forever, forever, rules_->lookup(second).offset * micros_per_second};
  cctz::time_zone::civil_transition change;
  if (rules_->prev_transition(second + cctz::seconds(1), &change)) {
    stretch.first = micros_of(rules_->lookup(change.to).trans);
  }
  if (rules_->next_transition(second, &change)) {
    stretch.end = micros_of(rules_->lookup(change.to).trans);
  }
  // cctz lists changes for only 400 years after a zone's last rule, but applies the rule for ever.
  constexpr Micros year_2400 = 13'569'465'600 * micros_per_second;
  if (utc >= year_2400) {
    stretch.first = micros_of(second);
    stretch.end = stretch.first + micros_per_second;
  }
  stretch.end = utc < year_2400 ? std::min(stretch.end, year_2400) : stretch.end;
  return stretch;
}

Zone::Instants Zone::to_utc(Micros local) const {
  if (!rules_) return {local - fixed_offset_, local - fixed_offset_, false};
  const std::int64_t seconds = floor_divide(local, micros_per_second);
  const Micros fraction = local - seconds * micros_per_second;
  const auto found = rules_->lookup(cctz::civil_second(1970, 1, 1) + seconds);
  if (found.kind == cctz::time_zone::civil_lookup::SKIPPED) {
    return {micros_of(found.trans), micros_of(found.trans), true};
  }
  return {micros_of(found.pre) + fraction, micros_of(found.post) + fraction, false};
}

}  // namespace hymet
