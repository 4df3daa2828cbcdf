#include "observations/dataset.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/options.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"

namespace hymet {

NLOHMANN_JSON_SERIALIZE_ENUM(ValueType, {{ValueType::undecided, "undecided"},
                                         {ValueType::number, "number"},
                                         {ValueType::text, "text"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ElementKind, {{ElementKind::instant, "instant"},
                                           {ElementKind::total, "total"},
                                           {ElementKind::direction, "direction"},
                                           {ElementKind::code, "code"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Axis, {{Axis::none, "none"},
                                    {Axis::latitude, "latitude"},
                                    {Axis::longitude, "longitude"},
                                    {Axis::height, "height"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Element, name, type, unit, kind, period, axis,
                                                codes, since, states_since)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Key, name, type, is_sequence)

/// An expired stretch is whole days: the first and the last, counted from 1970.
// NOLINTBEGIN(misc-use-internal-linkage): the library finds them by their arguments
void to_json(nlohmann::json& json, const TimeRange& days) {
  json = {floor_divide(days.first.micros(), micros_per_day),
          floor_divide(days.last.micros(), micros_per_day)};
}

void from_json(const nlohmann::json& json, TimeRange& days) {
  days = {Time::date(json.at(0).get<std::int64_t>()),
          Time::date(json.at(1).get<std::int64_t>() + 1).previous()};
}
// NOLINTEND(misc-use-internal-linkage)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Definition, code, zone, step, keep, expired, keys,
                                                elements, load_options)

std::optional<std::size_t> Definition::find_element(std::string_view name) const {
  const auto exact = std::ranges::find(elements, name, &Element::name);
  if (exact != elements.end()) return exact - elements.begin();
  const std::string lower = lower_case(name);
  const auto matches = [&](const Element& element) {
    return element.name.size() == lower.size() && lower_case(element.name) == lower;
  };
  if (std::ranges::count_if(elements, matches) != 1) return std::nullopt;
  return std::ranges::find_if(elements, matches) - elements.begin();
}

std::size_t Definition::require_element(std::string_view name) const {
  if (const auto place = find_element(name)) return *place;
  std::vector<std::string> names;
  names.reserve(elements.size());
  for (const Element& element : elements) names.push_back(element.name);
  throw Error(Fault::not_found, fmt::format("unknown element {}", in_quotes(name)),
              suggest(name, names));
}

void check_dataset_name(std::string_view name) {
  constexpr std::size_t longest = 128;
  const auto allowed = [](char c) {
    return is_letter(c) || is_digit(c) || c == '_' || c == '-' || c == '.' || (c & 0x80) != 0;
  };
  const bool printable = in_quotes(name).size() == name.size() + 2;
  if (name.empty() || name.size() > longest || name[0] == '-' || name[0] == '.' || !printable ||
      !std::ranges::all_of(name, allowed)) {
    throw Error(Fault::usage, fmt::format("{} cannot be a dataset's name", in_quotes(name)),
                "Use up to 128 bytes of letters, digits, '_', '-' and '.', starting with a letter "
                "or a digit.");
  }
}

std::string_view kind_name(ElementKind kind) {
  constexpr std::array<std::string_view, 4> names{"instant", "total", "direction", "code"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string describe(const Element& element) {
  std::string text = element.type == ValueType::text ? "text" : "number";
  if (element.type == ValueType::undecided) text = "no values";
  if (!element.unit.empty()) text += ", " + element.unit;
  if (element.kind != ElementKind::instant) text += fmt::format(", {}", kind_name(element.kind));
  if (element.period != 0) text += " over " + format_duration(element.period);
  return fmt::format("{} ({})", element.name, text);
}

void set_kind(Element& element, std::string_view kind) {
  const auto colon = kind.find(':');
  const Options given{{"kind", std::string(kind.substr(0, colon))}};
  element.kind = static_cast<ElementKind>(
      given.choice("kind", {"instant", "total", "direction", "code"}).value_or(0));
  element.period = 0;
  if (colon == std::string_view::npos) return;
  const auto period = parse_duration(kind.substr(colon + 1));
  if (element.kind != ElementKind::total || !period || *period == 0) {
    throw Error(Fault::usage, fmt::format("{} is not a kind of element", in_quotes(kind)),
                "Only a total has a period, as in total:1h.");
  }
  element.period = *period;
}

std::string serialize(const Definition& definition) {
  try {
    return nlohmann::json(definition).dump();
  } catch (const nlohmann::json::type_error&) {
    throw Error(Fault::usage, "a name, unit or option is not valid UTF-8", "Give it in UTF-8.");
  }
}

Definition parse_definition(std::string_view json) {
  return nlohmann::json::parse(json).get<Definition>();
}

}  // namespace hymet
