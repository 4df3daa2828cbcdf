#include "observations/query/row_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"

namespace hymet {
namespace {

constexpr std::string_view state_suffix = "_state";

std::optional<AsOf> parse_as_of(const Table& table, const Dataset& dataset,
                                const Options& options) {
  const auto text = options.text("as-of");
  if (!text) return std::nullopt;
  const AsOf as_of = parse_moment_of_writing(table, dataset, "as-of", trimmed(*text));
  if (as_of.revision > 0 || parse_count(trimmed(*text)) == 0U) return as_of;
  const Time first = Time::instant(table.log(dataset, 0, 1).at(0).stamp.time);
  throw Error(
      Fault::usage,
      fmt::format("--as-of {} is a time of writing, and {} was first written at {}",
                  in_quotes(*text), dataset.name, format_time(first, zone_of(*dataset.definition))),
      "To choose by the time of observation, use --at.");
}

/// Whether any run of a selection passes a test.
bool any_run(const Table& table, const Dataset& dataset, const Selection& selection,
             std::function<bool(Run&)> test) {
  struct Finder final : RunVisitor {
    std::function<bool(Run&)> test;
    bool found = false;

    Next visit(Run& run) override {
      found = found || test(run);
      return found ? Next::pause : Next::more;
    }
  };
  Finder finder;
  finder.test = std::move(test);
  for (ScanPosition position; !finder.found && table.scan(dataset, selection, position, finder);) {
  }
  return finder.found;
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
    if (!code || *code >= trusted_.size() || (text.size() > 1 && text[0] == '0')) {
      throw Error(Fault::usage, fmt::format("--quality {} is not a quality code", in_quotes(text)),
                  code ? fmt::format("Did you mean {}?", fmt::join(text, ","))
                       : "List the codes to keep, such as 0,3,4.");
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

NameScope RowPlan::scope() {
  const auto find = [this](std::string_view name) {
    const std::size_t found = term(name);
    return std::pair(found, terms[found].field.type);
  };
  return {find, calendar, max_nesting, [this](std::size_t place, const std::string& text) {
            return spellings(terms[place], text);
          }};
}

std::vector<std::string> RowPlan::spellings(const Term& term, const std::string& text) const {
  std::vector<std::string> texts;
  if (term.kind == Term::state) check_state(term, text);
  if (term.kind == Term::station) {
    for (const StationNumber number : whereabouts.named({text})) {
      texts.push_back(dataset.stations->id(number));
    }
  }
  if (texts.empty()) texts.push_back(text);
  // A key may be a time, as a forecast's `issued` is, which is stored in the dataset's own
  // spelling.
  if (const auto written = term.kind == Term::key ? parse_time(text) : std::nullopt) {
    const Zone zone = zone_of(*dataset.definition);
    const Micros local = written->local;
    texts.push_back(format_time(
        written->has_time_of_day
            ? Time::instant(written->offset ? local - *written->offset : zone.to_utc(local).earlier)
            : Time::date(floor_divide(local, micros_per_day)),
        zone));
  }
  return texts;
}

// Any text may be a note. One is taken for a slip if it is near a state's name, too long for a
// flag, and in no row.
void RowPlan::check_state(const Term& term, const std::string& text) const {
  if (text.size() < 3 || state_named(text)) return;
  std::vector<std::string> names;
  for (const auto tag :
       {Cell::trace, Cell::missing, Cell::not_observed, Cell::calm, Cell::variable}) {
    names.emplace_back(state_of(Cell(tag), {}));
  }
  std::string remedy = suggest(text, names);
  if (!remedy.starts_with("Did you mean")) return;
  const auto has_note = [&](Run& run) {
    if (Summary summary; run.summarise(0, summary)) return false;
    std::vector<Cell> cells(run.size());
    run.read(0, 0, cells);
    return std::ranges::any_of(cells,
                               [&](Cell cell) { return state_of(cell, run.texts()) == text; });
  };
  const Selection all{revision, dataset.stations->in_id_order(), {}, {element_column(term.place)}};
  if (any_run(table, dataset, all, has_note)) return;
  throw Error(Fault::not_found,
              fmt::format("{} is never {}", in_quotes(term.field.name), in_quotes(text)),
              std::move(remedy));
}

void RowPlan::drop_emptied_names() {
  std::erase_if(stations, [this](StationNumber number) {
    return whereabouts.is_second_name(number) &&
           !any_run(table, dataset, {revision, {&number, 1}}, [](Run&) { return true; });
  });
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

const RowRoute& RowPlan::route() const {
  if (router != nullptr) std::call_once(routed_, [this] { route_ = router->route(*this); });
  return route_;
}

double RowPlan::rows_per_station(TimeRange times) const {
  times = {std::max(times.first, dataset.span.first), std::min(times.last, dataset.span.last)};
  if (latest || times.empty()) return 1;
  const auto length = [](TimeRange range) {
    return static_cast<double>(range.last.micros() - range.first.micros() + 1);
  };
  return 1 + static_cast<double>(dataset.rows) / static_cast<double>(dataset.stations->size()) *
                 length(times) / length(dataset.span);
}

bool RowPlan::has_states(std::size_t element) const {
  const Revision since = definition().elements[element].states_since;
  return since != 0 && since <= revision;
}

}  // namespace hymet
