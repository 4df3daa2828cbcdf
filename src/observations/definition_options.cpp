#include "observations/definition_options.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"

namespace hymet {
namespace {

Micros parse_step(std::string_view text) {
  if (lower_case(text) == "none" || text == "0") return 0;
  if (const auto step = parse_duration(text)) return *step;
  throw Error(Fault::usage, fmt::format("--step {} is not a duration", in_quotes(text)),
              "Write it as 5min, 1h or 1d, or give none.");
}

template <class Change>
void assign(const Options& options, std::string_view option, Definition& definition,
            Change change) {
  for (const Assignment& assignment : parse_assignments(options, option)) {
    const auto matches = [&](const Element& element) { return assignment.matches(element.name); };
    if (assignment.pattern.find('*') == std::string::npos ||
        std::ranges::none_of(definition.elements, matches)) {
      change(definition.elements[definition.require_element(assignment.pattern)], assignment.value);
      continue;
    }
    for (Element& element : definition.elements) {
      if (matches(element)) change(element, assignment.value);
    }
  }
}

}  // namespace

void apply_definition_options(const Options& options, Definition& definition) {
  if (const auto zone = options.text("tz")) definition.zone = Zone::parse(*zone).name();
  if (const auto code = options.text("code")) definition.code = trimmed(*code);
  if (const auto step = options.text("step")) definition.step = parse_step(*step);
  assign(options, "unit", definition, [](Element& e, const std::string& unit) { e.unit = unit; });
  assign(options, "kind", definition, set_kind);
}

bool Assignment::matches(std::string_view name) const {
  const std::string lower_pattern = lower_case(pattern);
  const std::string lower_name = lower_case(name);
  const std::vector<std::string_view> pieces = split(lower_pattern, '*');
  std::string_view rest = lower_name;
  if (pieces.size() == 1) return rest == pieces[0];
  if (!rest.starts_with(pieces[0])) return false;
  rest.remove_prefix(pieces[0].size());
  for (std::size_t i = 1; i + 1 < pieces.size(); ++i) {
    const auto at = rest.find(pieces[i]);
    if (at == std::string_view::npos) return false;
    rest.remove_prefix(at + pieces[i].size());
  }
  return rest.ends_with(pieces.back());
}

std::vector<Assignment> parse_assignments(const Options& options, std::string_view option) {
  std::vector<Assignment> assignments;
  for (const std::string& given : options.all(option)) {
    std::size_t unassigned = assignments.size();
    for (const std::string& item : split_list(given)) {
      const auto equals = item.rfind('=');
      assignments.push_back({std::string(trimmed(std::string_view(item).substr(0, equals))), {}});
      if (equals == std::string::npos) continue;
      for (; unassigned < assignments.size(); ++unassigned) {
        assignments[unassigned].value = trimmed(std::string_view(item).substr(equals + 1));
      }
    }
    if (unassigned < assignments.size()) {
      throw Error(Fault::usage, fmt::format("--{} {} lacks a value", option, in_quotes(given)),
                  fmt::format("Write it as --{} NAME=VALUE.", option));
    }
  }
  return assignments;
}

}  // namespace hymet
