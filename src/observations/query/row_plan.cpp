#include "observations/query/row_plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace hymet {
namespace {

constexpr std::string_view state_suffix = "_state";

std::optional<AsOf> parse_as_of(const Table& table, const Dataset& dataset,
                                const Options& options) {
  const auto text = options.text("as-of");
  return text ? std::optional(parse_moment_of_writing(table, dataset, "as-of", trimmed(*text)))
              : std::nullopt;
}

Zone parse_zone(const Definition& definition, const Options& options) {
  const auto name = options.text("tz");
  return name ? Zone::parse(trimmed(*name)) : zone_of(definition);
}

FieldType type_of(ValueType type) {
  return type == ValueType::text ? FieldType::text : FieldType::number;
}

std::optional<std::size_t> find_axis(const Definition& definition, Axis axis) {
  const auto found = std::ranges::find(definition.elements, axis, &Element::axis);
  if (found == definition.elements.end()) return std::nullopt;
  return found - definition.elements.begin();
}

Axis axis_of(Attribute attribute) {
  if (attribute == Attribute::latitude) return Axis::latitude;
  return attribute == Attribute::longitude ? Axis::longitude : Axis::height;
}

}  // namespace

RowPlan::RowPlan(const ReadContext& context, Dataset source, const Options& options)
    : table(context.table),
      max_nesting(context.limits.nesting),
      dataset(std::move(source)),
      as_of(parse_as_of(table, dataset, options)),
      revision(as_of ? as_of->revision : dataset.stamp.revision),
      now(as_of ? as_of->time : context.now),
      calendar(parse_zone(definition(), options), options),
      bounds(parse_time_bounds(options, calendar, now)),
      whereabouts(context.stations, dataset, as_of ? std::optional(now) : std::nullopt),
      latest(options.flag("latest")) {
  parse_quality(options);
  for (std::size_t key = 0; key < definition().keys.size(); ++key) {
    keys.push_back(term(Term::key, key));
  }
  const auto latitude = find_axis(definition(), Axis::latitude);
  const auto longitude = find_axis(definition(), Axis::longitude);
  if (options.has("bbox") && latitude && longitude) {
    own_position = {term(Term::element, *latitude), term(Term::element, *longitude)};
  }
  stations = whereabouts.choose(options, own_position.has_value());
  where = parse_conditions(options, "where", scope());
  if (latest) {
    const Period past{{.last = Time::instant(now)}, {.last = date_at(now, calendar.zone())}};
    bounds = {bounds.rows.within(past), bounds.totals.within(past)};
  }
}

void RowPlan::parse_quality(const Options& options) {
  for (const std::string& text : options.list("quality")) {
    const auto code = parse_count(text);
    if (!code || *code >= trusted_.size()) {
      throw Error(Fault::usage, fmt::format("--quality {} is not a quality code", in_quotes(text)),
                  "List the codes to keep, such as 0,3,4.");
    }
    trusted_.set(*code);
  }
}

bool RowPlan::trusts(Cell code, const TextPool& texts) const {
  std::optional<std::uint64_t> number = code.payload();
  if (code.tag() != Cell::whole) number = parse_count(value_text(code, texts));
  return number && *number < trusted_.size() && trusted_[*number];
}

std::size_t RowPlan::column(ColumnId id) {
  const auto [entry, is_new] = column_places_.try_emplace(id, columns.size());
  if (is_new) columns.push_back(id);
  return entry->second;
}

Term RowPlan::make_term(Term::Kind kind, std::size_t place) {
  if (kind == Term::station) return {kind, place, {"station", FieldType::text}};
  if (kind == Term::time) return {kind, place, {"time", FieldType::time}};
  if (kind == Term::key) {
    const Key& key = definition().keys[place];
    return {kind, place, {key.name, type_of(key.type)}, column(key_column(place))};
  }
  if (kind == Term::attribute) {
    whereabouts.need_attributes();
    const Attribute attribute = all_attributes.at(place);
    return {kind,
            place,
            {std::string(attribute_name(attribute)),
             is_numeric(attribute) ? FieldType::number : FieldType::text,
             std::string(attribute_unit(attribute))}};
  }
  const Element& element = definition().elements[place];
  Term made{kind, place, {element.name, type_of(element.type), element.unit}};
  if (kind == Term::state) made.field = {element.name + std::string(state_suffix), FieldType::text};
  made.column = column(element_column(place));
  const auto codes = trusted_.any() ? definition().find_element("Q_" + element.name) : std::nullopt;
  if (codes) made.quality = column(element_column(*codes));
  return made;
}

std::size_t RowPlan::term(Term::Kind kind, std::size_t place) {
  const auto [entry, is_new] = term_places_.try_emplace({kind, place}, terms.size());
  if (is_new) terms.push_back(make_term(kind, place));
  return entry->second;
}

std::size_t RowPlan::term(std::string_view name) {
  const Definition& defined = definition();
  if (const auto element = defined.find_element(name)) return term(Term::element, *element);
  const std::string lower = lower_case(name);
  for (std::size_t key = 0; key < defined.keys.size(); ++key) {
    if (lower_case(defined.keys[key].name) == lower) return term(Term::key, key);
  }
  if (lower == "station") return term(Term::station);
  if (lower == "time") return term(Term::time);
  if (lower.ends_with(state_suffix)) {
    const auto element = defined.find_element(name.substr(0, name.size() - state_suffix.size()));
    if (element) return term(Term::state, *element);
  }
  const auto attribute = attribute_named(name);
  if (!attribute) return term(Term::element, defined.require_element(name));
  const auto own = is_numeric(*attribute) ? find_axis(defined, axis_of(*attribute)) : std::nullopt;
  if (own) return term(Term::element, *own);
  const std::size_t known = terms.size();
  const std::size_t found = term(Term::attribute, static_cast<std::size_t>(*attribute));
  // The column takes the name that it was first asked for by, such as `Lat` or `STNM`.
  if (found == known) terms[found].field.name = name;
  return found;
}

Scope RowPlan::scope() {
  const auto find = [this](std::string_view name) {
    const std::size_t found = term(name);
    return std::pair(found, terms[found].field.type);
  };
  return {find, calendar, max_nesting};
}

std::vector<std::size_t> RowPlan::element_terms(const Options& options) {
  std::vector<std::size_t> found;
  for (const std::string& name : options.list("elements")) found.push_back(term(name));
  if (!found.empty()) return found;
  for (std::size_t element = 0; element < definition().elements.size(); ++element) {
    if (definition().elements[element].since > revision) continue;
    found.push_back(term(Term::element, element));
  }
  return found;
}

bool RowPlan::has_states(std::size_t element) const {
  const Revision since = definition().elements[element].states_since;
  return since != 0 && since <= revision;
}

}  // namespace hymet
