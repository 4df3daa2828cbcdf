#include "http/music/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "core/time_text.hpp"
#include "formats/utf8.hpp"
#include "http/music/special_values.hpp"

namespace hymet::http::music {
namespace {

struct Interval {
  std::string_view low;
  std::string_view high;
  bool has_low;  ///< Whether that end is included.
  bool has_high;
};

bool is_bracketed(std::string_view text) { return text.find_first_of("[()") == 0; }

/// The client nuwe-cmadaas starts an open interval with `)`, and ends a closed one with `[`.
Interval parse_interval(std::string_view name, std::string_view text) {
  if (is_bracketed(text) && text.size() > 2 && text.find_last_of("[])") == text.size() - 1) {
    const auto ends = split(text.substr(1, text.size() - 2), ',');
    if (ends.size() == 2) {
      return {trimmed(ends[0]), trimmed(ends[1]), text.front() == '[', text.back() != ')'};
    }
  }
  throw Error(Fault::usage, fmt::format("{} {} is not an interval", name, in_quotes(text)),
              "Write it as [a,b], (a,b], [a,b) or (a,b).");
}

Micros parse_stamp(std::string_view name, std::string_view text) {
  constexpr std::size_t digits = 14;
  const auto time = text.size() == digits && parse_count(text) ? parse_time(text) : std::nullopt;
  if (time) return time->local;
  throw Error(Fault::usage, fmt::format("{} has {}, which is not a time", name, in_quotes(text)),
              "Write it as YYYYMMDDHHMISS, in UTC.");
}

std::string enclosed(std::string_view text, char quote) {
  std::string out(1, quote);
  for (const char c : text) out.append(c == quote ? 2 : 1, c);
  return out + quote;
}

std::string equality(std::string_view field, std::string_view value, bool has_states) {
  std::vector<std::string> other_states;
  for (const auto& [tag, code] : special_values) {
    if (!has_states) break;
    std::string test =
        fmt::format("{}='{}'", quoted_name(std::string(field) + "_state"), state_of(Cell(tag), {}));
    if (value == code) return test;
    other_states.push_back(" and not " + test);
  }
  if (value != missing_value) return quoted_name(field) + '=' + enclosed(value, '\'');
  return fmt::format("{} is missing{}", quoted_name(field), fmt::join(other_states, ""));
}

}  // namespace

Parameters::Parameters(const std::vector<Options::Entry>& entries) {
  constexpr std::array<std::string_view, 6> credentials{"userid",    "pwd",   "sign",
                                                        "timestamp", "nonce", "servicenodeid"};
  for (const auto& [given_name, given_value] : entries) {
    const std::string name = lower_case(given_name);
    const std::string_view value = trimmed(given_value);
    if (value.empty() || std::ranges::count(credentials, name) != 0) continue;
    if (!is_utf8(name) || !is_utf8(value)) {
      throw Error(Fault::usage, fmt::format("{} is not in UTF-8", in_quotes(given_name)));
    }
    if (values_.try_emplace(name, value).first->second == value) continue;
    throw Error(Fault::usage, fmt::format("{} is given twice", in_quotes(given_name)));
  }
}

std::optional<std::string> Parameters::text(std::string_view name) {
  const auto found = values_.find(*used_.insert(lower_case(name)).first);
  return found == values_.end() ? std::nullopt : std::optional(found->second);
}

std::string Parameters::required(std::string_view name) {
  if (auto value = text(name)) return std::move(*value);
  throw Error(Fault::usage, fmt::format("the parameter {} is missing", name));
}

std::vector<std::string> Parameters::list(std::string_view name) {
  const auto value = text(name);
  if (!value) return {};
  std::vector<std::string> items = split_list(*value);
  std::erase(items, "");
  if (items.empty()) throw Error(Fault::usage, fmt::format("{} lists nothing", name));
  return items;
}

std::optional<std::uint64_t> Parameters::count(std::string_view name) {
  const auto value = text(name);
  if (!value) return std::nullopt;
  if (const auto number = parse_count(*value)) return number;
  throw Error(Fault::usage, fmt::format("{} {} is not a whole number", name, in_quotes(*value)));
}

void Parameters::check_all_used() const {
  for (const auto& [name, value] : values_) {
    if (used_.contains(name)) continue;
    throw Error(Fault::usage, fmt::format("this interface takes no parameter {}", in_quotes(name)),
                suggest(name, std::vector(used_.begin(), used_.end())));
  }
}

Span parse_time_range(Parameters& parameters) {
  constexpr std::string_view name = "timeRange";
  const std::string text = parameters.required(name);
  const Interval interval = parse_interval(name, text);
  const Micros first = parse_stamp(name, interval.low);
  const Micros last = parse_stamp(name, interval.high);
  if (first > last) {
    throw Error(Fault::usage, fmt::format("{} {} ends before it starts", name, in_quotes(text)));
  }
  return {first + (interval.has_low ? 0 : 1), last - (interval.has_high ? 0 : 1),
          !interval.has_low};
}

std::vector<Span> parse_times(Parameters& parameters) {
  const std::string_view name = parameters.all().contains("time") ? "time" : "times";
  parameters.required(name);
  std::set<Micros> times;
  for (const std::string& text : parameters.list(name)) times.insert(parse_stamp(name, text));
  std::vector<Span> spans;
  spans.reserve(times.size());
  for (const Micros time : times) spans.push_back({time, time});
  return spans;
}

std::string ValueRange::condition(std::string_view field, bool has_states) const {
  std::vector<std::string> tests;
  if (!is_bracketed(values)) {
    for (const std::string& value : split_list(values)) {
      tests.push_back(equality(field, value, has_states));
    }
    return fmt::to_string(fmt::join(tests, " or "));
  }
  const auto [low, high, has_low, has_high] = parse_interval(in_quotes(name), values);
  const std::string subject = quoted_name(field);
  if (!low.empty()) tests.push_back(subject + (has_low ? ">=" : ">") + enclosed(low, '\''));
  if (!high.empty()) tests.push_back(subject + (has_high ? "<=" : "<") + enclosed(high, '\''));
  return tests.empty() ? subject + " is not missing" : fmt::to_string(fmt::join(tests, " and "));
}

std::vector<ValueRange> parse_value_ranges(Parameters& parameters, std::string_view name) {
  const std::string text = parameters.text(name).value_or("");
  std::vector<ValueRange> ranges;
  for (const std::string_view item : split(text, ';')) {
    if (trimmed(item).empty()) continue;
    const std::size_t colon = item.find(':');
    if (colon == std::string_view::npos || trimmed(item.substr(colon + 1)).empty()) {
      throw Error(Fault::usage, fmt::format("{} has no values in {}", name, in_quotes(item)),
                  "Write it as VIS:(,1000);Q_TEM:0,3,4.");
    }
    ranges.push_back({std::string(trimmed(item.substr(0, colon))),
                      std::string(trimmed(item.substr(colon + 1)))});
  }
  return ranges;
}

std::string quoted_name(std::string_view name) { return enclosed(name, '"'); }

}  // namespace hymet::http::music
