#include "observations/merge/rebased_load.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/time_text.hpp"
#include "observations/merge/staged_rows.hpp"
#include "observations/table.hpp"

namespace hymet {
namespace {

/// Takes over each field that `mine` has changed from `base`.
template <class T, class... Fields>
void take_changes(T& result, const T& base, const T& mine, Fields... fields) {
  ((result.*fields = mine.*fields != base.*fields ? mine.*fields : result.*fields), ...);
}

void take_changes(Key& result, const Key& base, const Key& mine) {
  take_changes(result, base, mine, &Key::name, &Key::type, &Key::is_sequence);
}

void take_changes(Element& result, const Element& base, const Element& mine) {
  take_changes(result, base, mine, &Element::name, &Element::type, &Element::unit, &Element::kind,
               &Element::period, &Element::axis, &Element::codes);
}

/// Combines the load's keys or elements with the head's, and notes those whose ids change.
template <class T>
void combine_columns(std::vector<T>& result, const std::vector<T>& base, const std::vector<T>& mine,
                     ColumnId first_id, std::vector<std::pair<ColumnId, ColumnId>>& moves) {
  for (std::size_t place = 0; place < mine.size(); ++place) {
    const T& column = mine[place];
    std::size_t target = place;
    if (place >= base.size()) {
      target = std::ranges::find(result, column.name, &T::name) - result.begin();
      if (target == result.size()) result.emplace_back();
    }
    const ValueType type = result[target].type;
    if (type != ValueType::undecided && column.type != ValueType::undecided &&
        type != column.type) {
      throw_changed(fmt::format("another load decided whether {} holds numbers or texts",
                                in_quotes(column.name)));
    }
    take_changes(result[target], place < base.size() ? base[place] : T(), column);
    if (target != place) moves.emplace_back(first_id + place, first_id + target);
  }
}

template <class Number>
Number moved(const std::vector<std::pair<Number, Number>>& moves, Number number) {
  const auto found = std::ranges::lower_bound(moves, std::pair(number, Number{0}));
  return found != moves.end() && found->first == number ? found->second : number;
}

}  // namespace

void throw_changed(std::string_view what) {
  throw Error(Fault::conflict, fmt::format("{} while this write was being prepared", what),
              "Nothing was stored. Run it again.");
}

RebasedLoad::RebasedLoad(const Load& load, const Dataset* head)
    : load_(load),
      head_stations_(head != nullptr ? head->stations : std::make_shared<StationList>()) {
  const std::optional<Dataset>& base = load.base();
  if (base && (head == nullptr || head->id != base->id)) {
    throw_changed(fmt::format("{} was renamed or dropped", base->name));
  }

  if (head == nullptr) {
    definition_ = std::make_shared<Definition>(load.definition);
  } else {
    definition_ = head->definition;
    if (!base) {
      combine_definitions({}, *head->definition);
    } else if (load.definition != *base->definition) {
      combine_definitions(*base->definition, *head->definition);
    }
  }

  auto number = static_cast<StationNumber>(base ? base->stations->size() : 0);
  for (const std::string& id : load.new_stations()) {
    const auto known = head_stations_->find(id);
    const auto next = static_cast<StationNumber>(head_stations_->size() + new_stations_.size());
    if (!known) new_stations_.push_back(id);
    if (known.value_or(next) != number) stations_.emplace_back(number, known.value_or(next));
    ++number;
  }
}

void RebasedLoad::combine_definitions(const Definition& base, const Definition& head) {
  const Definition& mine = load_.definition;
  Definition result = head;
  take_changes(result, base, mine, &Definition::code, &Definition::zone, &Definition::step,
               &Definition::keep, &Definition::expired, &Definition::load_options);
  combine_columns(result.keys, base.keys, mine.keys, key_column(0), columns_);
  combine_columns(result.elements, base.elements, mine.elements, element_column(0), columns_);
  if (result.keys.size() > max_keys) throw_changed("another load added keys");
  if (result != head) definition_ = std::make_shared<Definition>(std::move(result));
}

void RebasedLoad::renumber(Batch& rows) const {
  for (StationNumber& station : rows.stations) station = moved(stations_, station);
  for (Column& column : rows.columns) column.id = moved(columns_, column.id);
  std::ranges::sort(rows.columns, {}, &Column::id);
}

std::unique_ptr<StagedRows> RebasedLoad::restage(const StagedRows& rows) const {
  if (stations_.empty() && columns_.empty()) return nullptr;
  auto restaged = std::make_unique<StagedRows>(rows.scratch());
  rows.for_each_batch([&](Batch batch) {
    renumber(batch);
    restaged->add(batch);
  });
  restaged->index();
  return restaged;
}

const std::string& RebasedLoad::station_id(StationNumber station) const {
  const std::size_t known = head_stations_->size();
  return station < known ? head_stations_->id(station) : new_stations_.at(station - known);
}

std::string RebasedLoad::describe_place(const Batch& rows, std::size_t row, ColumnId column) const {
  std::string text =
      fmt::format("{} of station {} at {}",
                  in_quotes(definition_->elements.at(column - element_column(0)).name),
                  in_quotes(station_id(rows.stations[row])),
                  format_time(rows.times[row], zone_of(*definition_)));
  for (const Column& key : rows.columns) {
    if (!is_key(key.id) || key.cells[row].is_absent()) continue;
    text += fmt::format(", {} {}", in_quotes(definition_->keys.at(key.id - key_column(0)).name),
                        describe_cell(key.cells[row], rows.texts));
  }
  return text;
}

const std::string& RebasedLoad::source_name(Origin origin) const {
  return origin.source() < load_.sources.size() ? load_.sources[origin.source()].name
                                                : load_.action;
}

std::string describe_cell(Cell cell, const TextPool& texts) {
  if (cell.tag() == Cell::withdrawn) return "a withdrawal";
  if (cell.tag() == Cell::text) return in_quotes(texts.entry(cell));
  if (cell.tag() == Cell::noted) {
    return in_quotes(value_text(cell, texts) + std::string(state_of(cell, texts)));
  }
  const std::string_view state = state_of(cell, texts);
  return state.empty() ? value_text(cell, texts) : std::string(state);
}

void add_sequence_key(Load& load) {
  std::vector<Key>& keys = load.definition.keys;
  if (load.on_conflict != ConflictRule::keep || std::ranges::any_of(keys, &Key::is_sequence))
    return;
  const auto is_seq = [](const auto& column) { return column.name == "seq"; };
  if (keys.size() == max_keys || std::ranges::any_of(keys, is_seq) ||
      std::ranges::any_of(load.definition.elements, is_seq)) {
    throw Error(Fault::usage,
                fmt::format("--on-conflict keep adds the key 'seq', but {} has a column of that "
                            "name or {} keys already",
                            load.dataset_name(), max_keys),
                "Rename that column, or use --on-conflict first or last.");
  }
  keys.push_back({"seq", ValueType::number, true});
}

}  // namespace hymet
