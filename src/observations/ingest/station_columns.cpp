#include "observations/ingest/station_columns.hpp"

#include <algorithm>
#include <map>

#include "observations/history/join.hpp"

namespace hymet {
namespace {

/// Far more than a Timeline follows, so that a sample of a ship's rows is still seen to be a ship.
constexpr std::size_t max_sightings = 16 * Timeline::max_observed_changes;

/// Sorts one station's items, and keeps the first and last of each stretch with one value.
/// Stretches also end where the known periods of `station` do, since a row there confirms or
/// corrects the change. Of too many, it keeps an even sample.
template <class Item, class TimeOf, class IsSame>
void thin(std::vector<Item>& items, const Station* station, TimeOf time_of, IsSame is_same) {
  if (!std::ranges::is_sorted(items, {}, time_of)) std::ranges::stable_sort(items, {}, time_of);
  if (items.size() <= 2) return;
  const auto continues = [&](std::size_t i) {
    return i > 0 && i < items.size() && is_same(items[i - 1], items[i]) &&
           (station == nullptr ||
            &station->period_at(time_of(items[i - 1])) == &station->period_at(time_of(items[i])));
  };
  std::vector<std::size_t> edges;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (!continues(i) || !continues(i + 1)) edges.push_back(i);
  }
  const std::size_t count = std::min(edges.size(), max_sightings);
  std::vector<Item> kept;
  for (std::size_t i = 0; i < count; ++i) {
    kept.push_back(std::move(items[edges[i * edges.size() / count]]));
  }
  items = std::move(kept);
}

void thin(std::vector<Sighting>& sightings, const Station* station) {
  thin(
      sightings, station, [](const Sighting& sighting) { return sighting.time; },
      [](const Sighting& a, const Sighting& b) { return a.value == b.value; });
}

/// Quick, and so takes one number at two scales for two values.
bool is_same_cell(Cell a, Cell b, const TextPool& texts) {
  return a.word() == b.word() ||
         (a.is_pooled() && b.is_pooled() && texts.entry(a) == texts.entry(b));
}

/// The rows of one station in one batch that can tell anything of one column.
struct TellingRows {
  StationNumber station;
  std::uint32_t earliest;
  std::uint32_t latest;
  bool varies = false;
  const Station* known = nullptr;   ///< Set if it has had more than one period.
  std::vector<std::uint32_t> rows;  ///< Only if it varies.
};

/// Offers the cells of the first column from a time on, until one is taken.
class NextCell final : public RunVisitor {
 public:
  using Take = std::function<bool(Time, Cell, const TextPool&)>;

  NextCell(TimeRange times, Take take) : times_(times), take_(std::move(take)) {}

  Next visit(Run& run) override {
    for (std::size_t row = run.lower_bound(times_.first); row < run.size() && !done_; ++row) {
      Time time;
      Cell cell;
      run.read_times(row, {&time, 1});
      run.read(0, row, {&cell, 1});
      done_ = time > times_.last || take_(time, cell, run.texts());
    }
    return done_ ? Next::next_station : Next::more;
  }

 private:
  TimeRange times_;
  Take take_;
  bool done_ = false;
};

/// CMA's numeric ids give a regional station's letter as its ASCII code.
std::optional<std::string> lettered_id(std::string_view id) {
  const auto number = id.size() == 6 ? parse_count(id) : std::nullopt;
  const std::uint64_t letter = number.value_or(0) / 10'000;
  if (letter < 'A' || letter > 'Z') return std::nullopt;
  return static_cast<char>(letter) + std::string(id.substr(2));
}

Axis axis_of(Attribute attribute) {
  if (attribute == Attribute::latitude) return Axis::latitude;
  if (attribute == Attribute::longitude) return Axis::longitude;
  return attribute == Attribute::height ? Axis::height : Axis::none;
}

}  // namespace

std::string StationColumns::Recognised::value(Cell cell, const TextPool& texts) const {
  if (!is_numeric(attribute)) return value_text(cell, texts);
  std::optional<Decimal> number = number_of(cell, texts);
  if (number && is_in_feet) number = *number * metres_per_foot;
  return number && is_plausible(attribute, *number) ? number->to_string() : std::string();
}

StationColumns::StationColumns(Load& load, const Stations& stations)
    : load_(load), directory_(stations.directory()) {}

// A dataset goes on using the name that it has rows under, even if a list has since made that an
// alias. Otherwise a correction would miss the row that it corrects.
StationNumber StationColumns::station(std::string_view name) const {
  const Station* known = directory_->find(name);
  if (const auto lettered =
          known == nullptr && has_cma_numbers_ ? lettered_id(name) : std::nullopt) {
    const auto is_stored = [&](std::string_view id) {
      return load_.base() && load_.base()->stations->find(id);
    };
    if (!is_stored(name)) known = directory_->find(*lettered);
    const bool is_lettered = known != nullptr || (!is_stored(name) && is_stored(*lettered));
    const std::scoped_lock lock(mutex_);
    new_aliases_.emplace(is_lettered ? *lettered : name, is_lettered ? name : *lettered);
    if (known == nullptr && is_lettered) return load_.station(*lettered);
  }
  if (known == nullptr) return load_.station(name);
  const auto kept = load_.base() ? kept_name(*load_.base()->stations, *known) : std::nullopt;
  const StationNumber number = kept ? *kept : load_.station(known->id);
  if (known->periods.size() > 1) {
    const std::scoped_lock lock(mutex_);
    changed_stations_.emplace(number, known);
  }
  return number;
}

const Station* StationColumns::changed_station(StationNumber number) const {
  const auto found = changed_stations_.find(number);
  return found == changed_stations_.end() ? nullptr : found->second;
}

void StationColumns::recognise() {
  std::vector<Element>& elements = load_.definition.elements;
  std::map<Attribute, std::size_t> places;
  for (std::size_t i = 0; i < elements.size(); ++i) {
    if (const auto attribute = attribute_named(elements[i].name)) places.emplace(*attribute, i);
  }
  const bool has_position =
      places.contains(Attribute::latitude) && places.contains(Attribute::longitude);
  // Alone or in a sounding, a height is more likely a wave's, a river's or a balloon's.
  const bool has_height = has_position && load_.definition.keys.empty();

  recognised_.clear();
  for (const auto& [attribute, place] : places) {
    Element& element = elements[place];
    if (is_coordinate(attribute) && !has_position) continue;
    if (attribute == Attribute::height && !has_height && bare_name(element.name) != "alti")
      continue;
    element.axis = axis_of(attribute);
    const bool in_feet =
        attribute == Attribute::height && (is_in_feet(element.unit) || is_in_feet(element.name));
    recognised_.push_back({attribute, element_column(place), in_feet});
  }
}

/// Marks the rows at 0,0, which is how many sources say that they do not know.
std::vector<bool> StationColumns::rows_without_position(const Batch& rows) const {
  std::vector<const Column*> coordinates;
  for (const Recognised& recognised : recognised_) {
    const Column* column = rows.find(recognised.id);
    if (column != nullptr && is_coordinate(recognised.attribute)) coordinates.push_back(column);
  }
  std::vector<bool> nowhere(rows.size());
  if (coordinates.size() < 2) return nowhere;
  const auto is_zero = [](Cell cell) { return cell.is_plain_number() && cell.payload() == 0; };
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (is_zero(coordinates[0]->cells[row]) && is_zero(coordinates[1]->cells[row]))
      nowhere[row] = true;
  }
  return nowhere;
}

void StationColumns::gather(const Batch& rows) {
  if (recognised_.empty() || rows.empty()) return;
  const std::vector<bool> nowhere = rows_without_position(rows);
  const std::vector<bool> none(rows.size());
  for (const Recognised& recognised : recognised_) {
    gather(rows, recognised, is_numeric(recognised.attribute) ? nowhere : none);
  }
}

void StationColumns::gather(const Batch& rows, const Recognised& recognised,
                            const std::vector<bool>& left_out) {
  const Column* column = rows.find(recognised.id);
  if (column == nullptr) return;
  const std::vector<Cell>& cells = column->cells;
  const auto time_of = [&](std::uint32_t row) { return rows.times[row]; };
  const auto is_same = [&](std::uint32_t a, std::uint32_t b) {
    return is_same_cell(cells[a], cells[b], rows.texts);
  };
  const auto tells = [&](std::uint32_t row) {
    return (cells[row].is_plain_number() || cells[row].is_pooled()) && !left_out[row];
  };

  // Nearly always a station has one value, and its earliest and latest rows say everything.
  std::vector<TellingRows> stations;
  std::vector<std::uint32_t> places(std::ranges::max(rows.stations) + 1);  // from 1
  for (std::uint32_t row = 0; row < rows.size(); ++row) {
    if (!tells(row)) continue;
    std::uint32_t& place = places[rows.stations[row]];
    if (place == 0) {
      stations.push_back({rows.stations[row], row, row});
      place = static_cast<std::uint32_t>(stations.size());
    }
    TellingRows& telling = stations[place - 1];
    telling.varies = telling.varies || !is_same(telling.earliest, row);
    if (time_of(row) < time_of(telling.earliest)) telling.earliest = row;
    if (time_of(row) > time_of(telling.latest)) telling.latest = row;
  }

  std::unique_lock lock(mutex_);
  for (TellingRows& telling : stations) {
    telling.known = changed_station(telling.station);
    telling.varies = telling.varies || telling.known != nullptr;
  }
  lock.unlock();
  if (std::ranges::any_of(stations, &TellingRows::varies)) {
    for (std::uint32_t row = 0; row < rows.size(); ++row) {
      if (!tells(row)) continue;
      TellingRows& telling = stations[places[rows.stations[row]] - 1];
      if (telling.varies) telling.rows.push_back(row);
    }
  }
  for (TellingRows& telling : stations) {
    if (telling.varies) thin(telling.rows, telling.known, time_of, is_same);
  }

  lock.lock();
  std::vector<Track>& tracks = tracks_[static_cast<std::size_t>(recognised.attribute)];
  places_in_sighted_.resize(std::max(places_in_sighted_.size(), places.size()));
  for (const TellingRows& telling : stations) {
    std::uint32_t& place = places_in_sighted_[telling.station];
    if (place == 0) {
      sighted_.push_back(telling.station);
      place = static_cast<std::uint32_t>(sighted_.size());
    }
    if (tracks.size() < place) tracks.resize(sighted_.size());
    Track& track = tracks[place - 1];
    const auto sight = [&](std::uint32_t row) {
      std::string value = recognised.value(cells[row], rows.texts);
      if (!value.empty()) track.sightings.push_back({time_of(row), std::move(value)});
    };
    if (telling.varies) {
      std::ranges::for_each(telling.rows, sight);
    } else {
      sight(telling.earliest);
      if (telling.latest != telling.earliest) sight(telling.latest);
    }
    if (track.sightings.size() > (2 * track.thinned_size) + 10) {
      thin(track.sightings, telling.known);
      track.thinned_size = track.sightings.size();
    }
  }
}

// A repeated value leaves no trace in the catalogue. So when late rows bring another, only the
// stored rows can say whether, and when, the station went back to the known one.
void StationColumns::add_next_stored_rows(const Table& table, const Recognised& recognised,
                                          StationNumber number,
                                          std::vector<Sighting>& sightings) const {
  const std::optional<Dataset>& base = load_.base();
  if (!base || number >= base->stations->size() ||
      recognised.id >= element_column(base->definition->elements.size())) {
    return;
  }
  const Station* known = directory_->find(load_.station_id(number));
  if (known == nullptr) return;
  const std::size_t count = sightings.size();
  for (std::size_t i = 0; i < count; ++i) {
    const TimeRange gap{sightings[i].time.next(),
                        i + 1 < count ? sightings[i + 1].time.previous() : Time::latest()};
    const bool is_news =
        sightings[i].value !=
        attribute_text(known->period_at(sightings[i].time).attributes, recognised.attribute);
    const bool goes_on = i + 1 < count && sightings[i + 1].value == sightings[i].value;
    if (!is_news || goes_on || gap.empty() || !gap.overlaps(base->span)) continue;

    NextCell next(gap, [&](Time time, Cell cell, const TextPool& texts) {
      std::string value = recognised.value(cell, texts);
      if (value.empty() || (value == "0" && is_numeric(recognised.attribute))) return false;
      sightings.push_back({time, std::move(value)});
      return true;
    });
    const Selection selection{base->stamp.revision, {&number, 1}, gap, {recognised.id}};
    for (ScanPosition position{0, gap}; table.scan(*base, selection, position, next);) {
    }
  }
}

void StationColumns::finish(const Table& table) {
  constexpr std::size_t unsighted = -1;
  Tracks tracks;
  std::vector<bool> is_sighted(sighted_.size());
  for (const Recognised& recognised : recognised_) {
    const auto attribute = static_cast<std::size_t>(recognised.attribute);
    std::vector<Track>& by_station = tracks[attribute] = std::move(tracks_[attribute]);
    for (std::size_t place = 0; place < by_station.size(); ++place) {
      std::vector<Sighting>& sightings = by_station[place].sightings;
      if (sightings.empty()) continue;
      thin(sightings, changed_station(sighted_[place]));
      add_next_stored_rows(table, recognised, sighted_[place], sightings);
      is_sighted[place] = true;
    }
  }
  // In order of id, which is the catalogue's.
  using Named = std::pair<std::string, std::size_t>;
  std::vector<Named> stations;
  stations.reserve(is_sighted.size() + new_aliases_.size());
  for (std::size_t place = 0; place < sighted_.size(); ++place) {
    if (is_sighted[place]) stations.emplace_back(load_.station_id(sighted_[place]), place);
  }
  for (const auto& entry : new_aliases_) stations.emplace_back(entry.first, unsighted);
  if (stations.empty()) return;
  std::ranges::sort(stations);
  stations.erase(std::ranges::unique(stations, {}, &Named::first).begin(), stations.end());
  load_.edit_stations = [stations = std::move(stations), tracks = std::move(tracks),
                         aliases = std::move(new_aliases_)](CatalogEdit& edit) {
    for (const auto& [id, place] : stations) {
      std::optional<StationRecord> stored = find_record(edit, id);
      StationRecord record = stored ? std::move(*stored) : StationRecord(id);
      for (const Attribute attribute : all_attributes) {
        const std::vector<Track>& by_station = tracks[static_cast<std::size_t>(attribute)];
        if (place < by_station.size() && !by_station[place].sightings.empty())
          record.timeline(attribute).observe(by_station[place].sightings);
      }
      if (const auto alias = aliases.find(id);
          alias != aliases.end() &&
          !std::ranges::binary_search(stations, alias->second, {}, &Named::first) &&
          !find_record(edit, alias->second))
        record.add_alias(alias->second);
      put_record(edit, record);
    }
  };
}

}  // namespace hymet
