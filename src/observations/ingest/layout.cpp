#include "observations/ingest/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "catalog/station_attribute.hpp"
#include "formats/written_time.hpp"
#include "observations/ingest/codes.hpp"
#include "observations/ingest/column_names.hpp"
#include "observations/ingest/file_names.hpp"
#include "observations/known_elements.hpp"

namespace hymet {
namespace {

std::string_view last_part(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// Finds names exactly or, failing that, in another letter case, however many there are.
class NameIndex {
 public:
  void add(const std::string& name, std::size_t place) {
    exact_.try_emplace(name, place);
    lowered_.try_emplace(lower_case(name), place);
  }
  std::optional<std::size_t> exactly(const std::string& name) const {
    const auto found = exact_.find(name);
    return found != exact_.end() ? std::optional(found->second) : std::nullopt;
  }
  std::optional<std::size_t> find(const std::string& name) const {
    if (const auto place = exactly(name)) return place;
    const auto found = lowered_.find(lower_case(name));
    return found != lowered_.end() ? std::optional(found->second) : std::nullopt;
  }

 private:
  std::unordered_map<std::string, std::size_t> exact_;
  std::unordered_map<std::string, std::size_t> lowered_;
};

class LayoutBuilder {
 public:
  LayoutBuilder(Layout& layout, const Settings& settings, Definition& definition)
      : layout_(layout),
        settings_(settings),
        definition_(definition),
        names_(layout.header.names),
        taken_(names_.size()) {}

  /// Renames, drops, and numbers a name that repeats.
  void name_columns() {
    std::vector<std::string> drops = settings_.options().list("drop");
    std::ranges::move(settings_.implied().list("drop"), std::back_inserter(drops));
    std::unordered_map<std::string, int> uses;
    for (std::size_t column = 0; column < names_.size(); ++column) {
      std::string& name = names_[column];
      name = trimmed(name);
      if (name.empty()) continue;
      if (const int use = ++uses[name]; use > 1) name += fmt::format("_{}", use);
      const std::string written = name;
      for (const Assignment& rename : settings_.renames()) {
        if (rename.matches(written)) name = rename.value;
      }
      taken_[column] =
          std::ranges::any_of(drops, [&](auto& drop) { return Assignment{drop}.matches(written); });
      if (taken_[column]) {
        name.clear();
        continue;
      }
      if (columns_.exactly(name)) {
        throw Error(
            Fault::usage,
            fmt::format("{}: two columns would be called {}", layout_.name, in_quotes(name)),
            "Give one another name with --rename, or leave it out with --drop.");
      }
      columns_.add(name, column);
      written_.add(written, column);
    }
  }

  void read_name() {
    const auto pattern = settings_.text("name-pattern");
    if (!pattern) return;
    const auto parts = match_name(*pattern, last_part(layout_.name));
    if (!parts && settings_.is_given("name-pattern")) {
      throw Error(Fault::bad_input,
                  fmt::format("{}: the name does not match --name-pattern {}", layout_.name,
                              in_quotes(*pattern)),
                  "The pattern covers the whole name, without its folder; * stands for any text.");
    }
    name_parts_ = parts.value_or(NameParts());
  }

  void find_station() {
    auto customary = find_station_column(own_names());
    if (!customary && !settings_.is_given("station")) customary = find_station_column(names_);
    const auto named = columns_named("station-column");
    const auto fixed = settings_.text("station");
    if (fixed && settings_.is_given("station")) {
      layout_.station = *fixed;
      const auto own = named.empty() ? customary : named[0];
      if (own && lower_case(names_[*own]).find("name") == std::string::npos) leave_out(*own);
    } else if (!named.empty()) {
      layout_.station_column = named[0];
    } else if (name_parts_.station) {
      layout_.station = *name_parts_.station;
    } else if (customary) {
      layout_.station_column = customary;
    } else if (fixed) {
      layout_.station = *fixed;
    } else {
      refuse_without("station",
                     "Name it with --station-column, or give the one station with --station ID.");
    }
    if (!layout_.station_column) return;
    taken_[*layout_.station_column] = true;
    layout_.has_cma_numbers = settings_.implied().text("layout") == "micaps" ||
                              lower_case(names_[*layout_.station_column]) == "station_id_d";
  }

  void find_time() {
    layout_.time_format = settings_.text("time-format").value_or("");
    const bool is_overridden = settings_.is_given("time") || name_parts_.time;
    const bool is_implied = settings_.implied().has("time-column");
    if (is_overridden && is_implied) {
      for (const std::size_t column : columns_named("time-column")) taken_[column] = true;
    }
    if (const auto fixed = settings_.text("time")) {
      const auto time = parse_time(*fixed);
      if (!time) {
        throw Error(Fault::usage, fmt::format("--time {} is not a time", in_quotes(*fixed)),
                    "Write it as 2024-07-01, 2024-07-01T08:00 or 2024-07-01T08:00+08:00.");
      }
      layout_.time = *time;
      return;
    }
    std::vector<std::size_t>& columns = layout_.time_columns;
    if (!is_overridden || !is_implied) columns = columns_named("time-column");
    if (columns.empty() && name_parts_.time) {
      layout_.time = *name_parts_.time;
      return;
    }
    if (columns.empty()) columns = find_time_columns(own_names(), layout_.header.first_row);
    if (columns.empty()) columns = find_time_columns(names_, layout_.header.first_row);
    if (columns.empty()) {
      refuse_without(
          "time",
          "Name it with --time-column, or give the one time with --time or --name-pattern.");
    }
    for (const std::size_t column : columns) taken_[column] = true;
    if (layout_.time_format.empty()) layout_.time_format = time_format_of(names_, columns);
  }

  void find_zone() {
    if (const auto zone = settings_.text("input-tz")) {
      layout_.zone = Zone::parse(*zone);
      return;
    }
    for (const std::size_t column : layout_.time_columns) {
      auto offset = offset_in_name(names_[column]);
      if (!offset && !layout_.header.units.empty())
        offset = offset_in_name(layout_.header.units[column]);
      if (offset) {
        layout_.zone = *offset == 0 ? Zone() : Zone::parse(format_offset(*offset));
        layout_.has_zone_in_name = true;
        return;
      }
    }
    if (!definition_.zone.empty()) layout_.zone = Zone::parse(definition_.zone);
  }

  void find_keys() {
    std::vector<Key>& keys = definition_.keys;
    for (const std::size_t column : columns_named("key")) {
      const std::string& name = names_[column];
      const auto is_it = [&](const Key& key) { return lower_case(key.name) == lower_case(name); };
      if (std::ranges::any_of(keys, is_it)) continue;
      if (taken_[column] || definition_.find_element(name)) {
        if (!settings_.is_given("key")) continue;
        throw Error(
            Fault::usage,
            fmt::format("--key {} is the station, the time or an element already", in_quotes(name)),
            "Load the files into a new dataset, or name another column.");
      }
      if (keys.size() == max_keys) {
        throw Error(Fault::too_large,
                    fmt::format("a dataset can have {} extra keys at most", max_keys));
      }
      keys.push_back({name});
    }
    for (std::size_t key = 0; key < keys.size(); ++key) {
      const auto column = columns_.find(keys[key].name);
      if (!column || taken_[*column]) continue;
      taken_[*column] = true;
      layout_.keys.push_back({*column, key_column(key), keys[key]});
    }
  }

  void find_rank() {
    layout_.rank = rank_of_input(layout_.name, settings_.holder_of("correction"));
    const auto column = find_rank_column(names_, layout_.header.first_row);
    if (!column || taken_[*column] || definition_.find_element(names_[*column])) return;
    layout_.rank_column = column;
    taken_[*column] = true;
  }

  void find_elements(const Findings& plan, const Limits& limits) {
    NameIndex known;
    for (std::size_t i = 0; i < definition_.elements.size(); ++i)
      known.add(definition_.elements[i].name, i);
    for (std::size_t column = 0; column < names_.size(); ++column) {
      if (taken_[column] || is_companion(column, known, plan) || !name_element(column)) continue;
      const std::string& name = names_[column];
      auto place = known.find(name);
      // `t` is not the stored `T` if this input has both.
      if (place && columns_.exactly(definition_.elements[*place].name).value_or(column) != column)
        place.reset();
      if (!place) {
        if (definition_.elements.size() >= limits.elements) {
          throw_over_limit(layout_.name + ": the number of elements", "elements", limits.elements);
        }
        place = definition_.elements.size();
        Element& element = definition_.elements.emplace_back(known_element(name));
        const std::vector<std::string>& units = layout_.header.units;
        if (!units.empty() && !units[column].empty()) element.unit = units[column];
        known.add(name, *place);
      }
      add_element(column, *place);
    }
    for (ElementColumn& host : layout_.elements) {
      const auto companion = companions_.find(host.column);
      if (companion != companions_.end()) host.companion = companion->second;
    }
    std::ranges::sort(layout_.elements, {}, &ElementColumn::id);
    const auto twice = std::ranges::adjacent_find(layout_.elements, {}, &ElementColumn::id);
    if (twice != layout_.elements.end()) {
      throw Error(Fault::bad_input,
                  fmt::format("{}: two columns are the element {}", layout_.name,
                              in_quotes(twice->element.name)),
                  "Give one another name with --rename, or leave it out with --drop.");
    }
  }

 private:
  std::span<const std::string> own_names() const {
    return std::span(names_).first(names_.size() - layout_.header.envelope_columns);
  }

  /// The columns that an option names; none if it is only remembered, and does not fit.
  std::vector<std::size_t> columns_named(std::string_view option) const {
    std::vector<std::size_t> columns;
    for (const std::string& name : settings_.list(option)) {
      const auto column = columns_.find(name) ? columns_.find(name) : written_.find(name);
      if (!column && !settings_.is_given(option)) return {};
      if (!column) {
        throw Error(
            Fault::bad_input,
            fmt::format("{}: --{}: no column is called {}", layout_.name, option, in_quotes(name)),
            suggest(name, names_));
      }
      columns.push_back(*column);
    }
    return columns;
  }

  [[noreturn]] void refuse_without(std::string_view what, std::string_view remedy) const {
    throw Error(Fault::bad_input,
                fmt::format("{}: no column is plainly the {}, among {}", layout_.name, what,
                            in_quotes(fmt::format("{}", fmt::join(names_, ", ")))),
                std::string(remedy));
  }

  void leave_out(std::size_t column) {
    taken_[column] = true;
    layout_.left_out.push_back(names_[column].empty() ? fmt::format("column {}", column + 1)
                                                      : names_[column]);
  }

  bool is_companion(std::size_t column, const NameIndex& known, const Findings& plan) {
    constexpr std::string_view suffix = "_state";
    const std::string& name = names_[column];
    if (!lower_case(name).ends_with(suffix) || known.find(name)) return false;
    const std::string stem = name.substr(0, name.size() - suffix.size());
    const auto place = known.find(stem);
    const bool has_stored_host = place && is_stored(definition_.elements[*place]);
    const auto host = columns_.find(stem);
    if (!host || taken_[*host]) {
      if (!has_stored_host) return false;
      throw Error(Fault::bad_input,
                  fmt::format("{}: {} holds the states of {}, which has no column", layout_.name,
                              in_quotes(name), in_quotes(stem)),
                  "Add that column, or --drop this one. If it holds something else, --rename it.");
    }
    if (!has_stored_host && lower_case(stem).ends_with(suffix)) return false;
    const std::string& host_name = place ? definition_.elements[*place].name : names_[*host];
    if (plan.of(host_name).has_foreign_companion) return false;
    companions_[*host] = column;
    return true;
  }

  /// Gives a name to a column that cannot keep its own; returns false for one that is no element.
  bool name_element(std::size_t column) {
    std::string& name = names_[column];
    const std::string& first = layout_.header.first_row[column];
    if (column >= own_names().size()) {
      const auto attribute = attribute_named(name);
      if (attribute && is_numeric(*attribute)) return true;
      layout_.unused_envelope.push_back(name);
      return false;
    }
    if (name == "eor" && first == "eor") return false;  // how DWD ends every row
    if (name.empty() && column == 0 && (first.empty() || parse_count(first))) {
      leave_out(column);
      return false;
    }
    if (name.empty()) name = fmt::format("column_{}", column + 1);
    if (lower_case(name) == "station" || lower_case(name) == "time") name += "_2";
    return true;
  }

  void add_element(std::size_t column, std::size_t place) {
    ElementColumn& added = layout_.elements.emplace_back(
        ElementColumn{column, {}, element_column(place), definition_.elements[place]});
    const std::string& name = added.element.name;
    apply(settings_.implied_rules(), layout_.header.names[column], added,
          !is_stored(added.element));
    // The kind and unit bear on how cells are read, so this load's own count already.
    apply(settings_.rules(), name, added, true);
    for (const std::string_view code : impossible_values(added.element))
      added.rules.push_back({{name, std::string(code)}, Cell(Cell::missing)});
    definition_.elements[place] = added.element;
  }

  static void apply(const ElementRules& rules, std::string_view name, ElementColumn& column,
                    bool may_describe) {
    for (const Assignment& scale : rules.scales) {
      if (scale.matches(name)) column.scale = Decimal::parse(scale.value);
    }
    for (const ValueRule& rule : rules.values) {
      if (rule.where.matches(name)) column.rules.insert(column.rules.begin(), rule);
    }
    if (!may_describe) return;
    for (const Assignment& type : rules.types) {
      if (type.matches(name) && column.element.type == ValueType::undecided)
        column.element.type = type.value == "text" ? ValueType::text : ValueType::number;
    }
    for (const Assignment& kind : rules.kinds) {
      if (kind.matches(name)) set_kind(column.element, kind.value);
    }
    for (const Assignment& unit : rules.units) {
      if (unit.matches(name)) column.element.unit = unit.value;
    }
  }

  Layout& layout_;
  const Settings& settings_;
  Definition& definition_;
  std::vector<std::string> names_;
  std::vector<bool> taken_;
  NameIndex columns_;
  NameIndex written_;
  NameParts name_parts_;
  std::unordered_map<std::size_t, std::size_t> companions_;
};

}  // namespace

std::string Layout::time_column_names() const {
  std::string names;
  for (const std::size_t column : time_columns)
    names += (names.empty() ? "" : ",") + header.names[column];
  return names;
}

std::vector<Options::Entry> Layout::recognised_options() const {
  std::vector<Options::Entry> entries;
  const auto implies = [&](std::string_view option) {
    return std::ranges::count(header.implied, option, &Options::Entry::first) != 0;
  };
  if (station_column && !implies("station-column"))
    entries.emplace_back("station-column", as_list_item(header.names[*station_column]));
  std::vector<std::string> items;
  items.reserve(time_columns.size());
  for (const std::size_t column : time_columns) items.push_back(as_list_item(header.names[column]));
  if (!items.empty() && !implies("time-column"))
    entries.emplace_back("time-column", fmt::format("{}", fmt::join(items, ",")));
  if (zone && has_zone_in_name) entries.emplace_back("input-tz", zone->name());
  return entries;
}

Layout lay_out(std::string name, Header header, const Settings& settings, const Findings& plan,
               Definition& definition, const Limits& limits) {
  Layout layout{.name = std::move(name), .header = std::move(header)};
  LayoutBuilder builder(layout, settings, definition);
  builder.name_columns();
  builder.read_name();
  builder.find_time();
  builder.find_station();
  builder.find_zone();
  builder.find_keys();
  builder.find_rank();
  builder.find_elements(plan, limits);
  if (settings.text("date-order")) {
    layout.month_first =
        settings.holder_of("date-order").choice("date-order", {"dmy", "mdy"}) == 1U;
  }
  if (settings.text("decimal")) {
    layout.decimal_mark =
        settings.holder_of("decimal").choice("decimal", {"point", "comma"}) == 1U ? ',' : '.';
  }
  return layout;
}

std::optional<Rank> read_rank(std::string_view mark) {
  return mark == "0" ? Rank::unmarked : parse_rank(mark);
}

Rank rank_of_input(std::string_view name, const Options& options) {
  const auto mark = options.text("correction");
  if (!mark) return rank_in_name(last_part(name));
  if (const auto rank = read_rank(*mark)) return *rank;
  throw Error(Fault::usage, fmt::format("--correction cannot be {}", in_quotes(*mark)),
              "Give CCA to CCZ, manual, or 000 for none.");
}

}  // namespace hymet
