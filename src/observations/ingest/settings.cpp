#include "observations/ingest/settings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "formats/written_time.hpp"

namespace hymet {
namespace {

/// Whether a given value joins the remembered ones, rather than replacing them.
bool accumulates(std::string_view option) {
  return is_among(option, {"rename", "scale", "missing", "not-missing", "state"});
}

/// Reads `VALUE` or `ELEMENT:VALUE`.
ValueRule value_rule(std::string_view item, Cell state) {
  const auto colon = item.rfind(':');
  const bool has_element = colon != std::string_view::npos && colon != 0 && colon + 1 < item.size();
  const std::string value(has_element ? item.substr(colon + 1) : item);
  return {{std::string(has_element ? item.substr(0, colon) : "*"),
           plain_spelling(value).value_or(value)},
          state};
}

Cell parse_state(const std::string& name) {
  std::string lower = lower_case(name);
  std::ranges::replace(lower, '-', '_');
  if (const auto state = state_named(lower)) return *state;
  const std::vector<std::string> names{"missing", "not_observed", "trace", "calm", "variable"};
  throw Error(Fault::usage, fmt::format("--state: {} is not a state", in_quotes(name)),
              suggest(name, names));
}

std::vector<ValueRule> parse_value_rules(const Options& options) {
  std::vector<ValueRule> rules;
  for (const auto& [option, value] : options.entries()) {
    if (option == "state") {
      for (const Assignment& item : parse_assignments({{option, value}}, option)) {
        rules.push_back(value_rule(item.pattern, parse_state(item.value)));
      }
    } else if (option == "missing" || option == "not-missing") {
      for (const std::string& item : split_list(value)) {
        rules.push_back(value_rule(item, option == "missing" ? Cell(Cell::missing) : Cell()));
      }
    }
  }
  return rules;
}

void require_match(std::string_view option, const Assignment& wanted,
                   std::span<const std::string> names) {
  const auto matches = [&](const std::string& name) { return wanted.matches(name); };
  if (wanted.pattern.empty() || wanted.pattern == "*" || std::ranges::any_of(names, matches))
    return;
  throw Error(Fault::usage,
              fmt::format("--{}: no column is called {}", option, in_quotes(wanted.pattern)),
              suggest(wanted.pattern, names));
}

/// Whether the input's format settles what a remembered option says of the dataset's other files.
bool is_overruled(std::string_view option, const std::vector<Options::Entry>& remembered,
                  const std::vector<Options::Entry>& implied) {
  const auto implies = [&](std::string_view name) {
    return std::ranges::count(implied, name, &Options::Entry::first) != 0;
  };
  if (option == "station") return implies(option);
  const auto layout = std::ranges::find(implied, "layout", &Options::Entry::first);
  if (layout != implied.end()) {
    if (std::ranges::count(remembered, *layout) != 0) return false;
    if (is_among(option,
                 {"layout", "scale", "not-missing", "time-format", "date-order", "decimal"}))
      return true;
  }
  return implies(option) && !accumulates(option);
}

}  // namespace

ElementRules::ElementRules(const Options& options)
    : scales(parse_assignments(options, "scale")),
      units(parse_assignments(options, "unit")),
      kinds(parse_assignments(options, "kind")),
      types(parse_assignments(options, "type")),
      values(parse_value_rules(options)) {}

Settings::Settings(const Options& given, const std::vector<Options::Entry>& remembered,
                   const std::vector<Options::Entry>& implied)
    : given_(given) {
  for (const auto& entry : remembered) {
    const std::string& name = entry.first;
    const bool replaced =
        accumulates(name) ? std::ranges::count(given.entries(), entry) != 0 : given.has(name);
    const bool displaced =
        (name == "station" && (given.has("station-column") || given.has("name-pattern"))) ||
        (name == "station-column" && given.has("station"));
    if (!replaced && !displaced && !is_overruled(name, remembered, implied))
      options_.add(name, entry.second);
  }
  for (const auto& [name, value] : given.entries()) options_.add(name, value);
  for (const auto& [name, value] : implied) {
    const bool is_rule = accumulates(name) || is_among(name, {"unit", "kind", "type"});
    const bool displaced = name == "time" && given.has("time-column");
    if (is_rule || (!options_.has(name) && !displaced)) implied_.add(name, value);
  }

  renames_ = parse_assignments(options_, "rename");
  rules_ = ElementRules(options_);
  implied_rules_ = ElementRules(implied_);
  for (const Assignment& scale : rules_.scales) {
    if (Decimal::parse(scale.value).value_or(Decimal()) == Decimal()) {
      throw Error(Fault::usage, fmt::format("--scale: {} is not a factor", in_quotes(scale.value)),
                  "Give a number other than zero, as in --scale 'TEM*=0.1'.");
    }
  }
  if (const auto format = text("time-format"); format && format != serial_format)
    check_time_format("time-format", *format);
  for (const std::string option : {"station", "time"}) {
    if (given.has(option) && given.has(option + "-column")) {
      throw Error(Fault::usage, fmt::format("--{0} and --{0}-column are both given", option),
                  "Give one of them.");
    }
  }
}

std::optional<std::string> Settings::text(std::string_view option) const {
  auto value = holder_of(option).text(option);
  return value && !value->empty() ? value : std::nullopt;
}

std::vector<std::string> Settings::list(std::string_view option) const {
  std::vector<std::string> items = holder_of(option).list(option);
  std::erase(items, "");
  return items;
}

void Settings::check_names(std::span<const std::string> written,
                           std::span<const std::string> elements) const {
  for (const std::string& name : given_.list("drop")) require_match("drop", {name}, written);
  for (const auto& rename : parse_assignments(given_, "rename"))
    require_match("rename", rename, written);
  for (const auto& scale : parse_assignments(given_, "scale"))
    require_match("scale", scale, elements);
  for (const ValueRule& rule : parse_value_rules(given_)) {
    require_match("missing, --not-missing or --state", rule.where, elements);
  }
}

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

bool is_remembered(std::string_view option) {
  return accumulates(option) ||
         is_among(option, {"input-tz", "station", "station-column", "time-column", "time-format",
                           "date-order", "decimal", "name-pattern", "encoding", "skip", "columns",
                           "drop", "records", "sheet", "hash-lines", "midnights"});
}

}  // namespace hymet
