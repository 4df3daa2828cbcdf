#include "http/music/sheet.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "catalog/station_attribute.hpp"
#include "core/text.hpp"
#include "http/music/adaptors.hpp"

namespace hymet::http::music {
namespace {

/// By Attribute.
constexpr std::array<std::string_view, all_attributes.size()> attribute_fields{
    "Station_Name", "Lat", "Lon", "Alti", "Admin_Code_CHN", "Basin_Code", "Station_levl"};

struct Derivation {
  std::string_view name;
  std::string_view field;
  Column::Part part;
};
constexpr auto derivations = std::to_array<Derivation>({
    {"station_id_d", "station", Column::station_number},
    {"station_levl", "Station_levl", Column::level},
    {"year", "time", Column::year},
    {"mon", "time", Column::month},
    {"day", "time", Column::day},
    {"hour", "time", Column::hour},
    {"min", "time", Column::minute},
    {"second", "time", Column::second},
    {"country", "station", Column::blank},
    {"province", "station", Column::blank},
    {"city", "station", Column::blank},
    {"cnty", "station", Column::blank},
    {"town", "station", Column::blank},
});

std::string field_of(Attribute attribute, const Definition* definition) {
  constexpr std::array<Axis, all_attributes.size()> axes{Axis::none, Axis::latitude,
                                                         Axis::longitude, Axis::height};
  const auto place = static_cast<std::size_t>(attribute);
  if (definition != nullptr && is_numeric(attribute)) {
    const auto own = std::ranges::find(definition->elements, axes.at(place), &Element::axis);
    if (own != definition->elements.end()) return own->name;
  }
  return std::string(attribute_field(attribute));
}

std::size_t place_of(const Answer& answer, const Column& column) {
  const std::span fields = std::span(answer.fields).first(answer.shown);
  auto found = std::ranges::find(fields, column.field, &Field::name);
  const auto lower_name = [](const Field& field) { return lower_case(field.name); };
  if (found == fields.end())
    found = std::ranges::find(fields, lower_case(column.field), lower_name);
  if (found != fields.end()) return found - fields.begin();
  throw Failure(ReturnCode::unknown_element,
                fmt::format("the result has no element {}", in_quotes(column.name)));
}

Shape::Key parse_key(const std::string& item, const Definition* definition) {
  const std::size_t colon = item.find(':');
  const std::string direction =
      colon == std::string::npos ? "asc" : lower_case(trimmed(item.substr(colon + 1)));
  if (direction != "asc" && direction != "desc") {
    throw Error(Fault::usage, fmt::format("orderBy {} has no direction", in_quotes(item)),
                "Write it as TEM:asc or TEM:desc.");
  }
  return {resolve(std::string(trimmed(item.substr(0, colon))), definition), direction == "desc"};
}

}  // namespace

std::string_view attribute_field(Attribute attribute) {
  return attribute_fields.at(static_cast<std::size_t>(attribute));
}

Column resolve(const std::string& name, const Definition* definition) {
  const std::string lower = lower_case(name);
  if (lower == "station_id_c") return {name, "station"};
  if (lower == "datetime") return {name, "time"};
  if (definition != nullptr) {
    if (const auto element = definition->find_element(name)) {
      return {name, definition->elements[*element].name};
    }
    for (const hymet::Key& key : definition->keys) {
      if (lower_case(key.name) == lower) return {name, key.name};
    }
  }
  const auto* derived = std::ranges::find(derivations, lower, &Derivation::name);
  if (derived != derivations.end()) return {name, std::string(derived->field), derived->part};
  if (const auto attribute = attribute_named(name)) return {name, field_of(*attribute, definition)};
  return {name, name};
}

Shape Shape::parse(Parameters& parameters, const Definition* definition) {
  Shape shape;
  for (const std::string& name : parameters.list("elements")) shape.show(resolve(name, definition));
  for (const std::string& item : parameters.list("orderBy")) {
    shape.order.push_back(parse_key(item, definition));
  }
  for (ValueRange& range : parse_value_ranges(parameters, "eleValueRanges")) {
    Column column = resolve(range.name, definition);
    if (column.part == Column::blank) {
      throw Failure(ReturnCode::unknown_element,
                    fmt::format("no values of {} are stored", in_quotes(column.name)),
                    "Choose places with adminCodes.");
    }
    shape.filters.push_back({std::move(column), std::move(range)});
  }
  shape.is_distinct =
      Options{{"distinct", parameters.text("distinct").value_or("false")}}.flag("distinct");
  shape.limit = parameters.count("limitCnt");
  return shape;
}

void Shape::show(Column column) {
  if (std::ranges::count(shown, column.name, &Column::name) == 0)
    shown.push_back(std::move(column));
}

void Shape::drop_order_by_time() {
  std::erase_if(order, [](const Key& key) { return key.column.field == "time"; });
}

std::vector<Column> Shape::needed() const {
  std::vector<Column> columns = shown;
  for (const Key& key : order) columns.push_back(key.column);
  for (const Filter& filter : filters) columns.push_back(filter.column);
  return columns;
}

Sheet Shape::apply(Answer answer, const std::filesystem::path& scratch) const {
  std::vector<Pick> picks;
  for (const Column& column : shown) picks.push_back({place_of(answer, column), column});
  const auto pick = [&](const Column& column) {
    const std::size_t place = place_of(answer, column);
    const auto found = std::ranges::find_if(picks, [&](const Pick& other) {
      return other.place == place && other.column.part == column.part;
    });
    const std::size_t index = found - picks.begin();
    if (index == picks.size()) picks.push_back({place, column});
    return index;
  };
  std::vector<SortField> keys;
  for (const auto& [column, descending] : order) {
    // Equal rows must end up side by side, which a key that is not shown would prevent.
    const std::size_t place = pick(column);
    if (!is_distinct || place < shown.size()) keys.push_back({place, descending});
  }
  for (std::size_t i = 0; is_distinct && i < shown.size(); ++i) {
    keys.push_back({i, false});
  }
  Options tests;
  for (const auto& [column, range] : filters) {
    tests.add("eleValueRanges", range.condition(picks[pick(column)].column.name, false));
  }

  answer = projected(std::move(answer), picks, shown.size());
  Calendar calendar({}, {});
  const auto find = [&](std::string_view name) {
    const auto found = std::ranges::find(answer.fields, name, &Field::name);
    return std::pair<std::size_t, FieldType>(found - answer.fields.begin(), found->type);
  };
  constexpr std::uint64_t nesting = 2;
  if (auto test = parse_conditions(tests, "eleValueRanges", {find, calendar, nesting})) {
    answer = filtered(std::move(answer), std::move(*test));
  }
  if (is_distinct) {
    answer = without_repeats(ordered(std::move(answer), std::exchange(keys, {}), {}, scratch));
  }
  Answer unsorted = limit ? limited(answer, *limit) : answer;
  return {keys.empty() || limit == 0U ? unsorted : ordered(std::move(answer), keys, limit, scratch),
          std::move(unsorted)};
}

}  // namespace hymet::http::music
