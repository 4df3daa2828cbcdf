#include "catalog/station_record.hpp"

#include <algorithm>
#include <utility>

namespace hymet {
namespace {

/// Whether one number is the other, rounded to its own decimals but to no fewer than `places`.
bool is_rounding(Decimal a, Decimal b, int places) {
  places = std::max(places, std::min(a.scale(), b.scale()));
  return a.divided_by(1, places) == b.divided_by(1, places);
}

bool is_short_move(Decimal from, Decimal to) {
  constexpr Decimal long_move(1, 1);  // degrees: about ten kilometres
  return from - to < long_move && to - from < long_move;
}

}  // namespace

void Timeline::put(Entry entry) {
  const auto place = std::ranges::lower_bound(entries_, entry.from, {}, &Entry::from);
  if (place == entries_.end() || place->from != entry.from) {
    entries_.insert(place, std::move(entry));
  } else if (!entry.observed || place->observed) {
    *place = std::move(entry);
  }
}

void Timeline::state(Time from, std::string value) {
  // A dated repeat matters if an older list with another value comes later, but a list that is
  // loaded every night must not grow the record for ever.
  constexpr std::size_t most_entries_with_repeats = 24;
  if (entries_.size() >= most_entries_with_repeats && from >= entries_[0].from &&
      value == value_at(from))
    return;
  if (from == Time::earliest() && !entries_.empty()) {
    // Today's list, loaded after a move, repeats the last value and says nothing of the first.
    if (value == entries_.back().value && value != entries_.front().value) return;
    // A correction also reaches the dated lists that only repeated the mistake.
    if (const Entry mistake = entries_.front(); mistake.from == from) {
      for (Entry& entry : entries_) {
        if (entry.observed || entry.value != mistake.value) break;
        entry.value = value;
      }
    }
  }
  put({from, std::move(value)});
  drop_repeats();
}

void Timeline::observe(std::span<const Sighting> sightings) {
  for (const Sighting& sighting : sightings) put({sighting.time, sighting.value, true});
  drop_repeats();
  while (std::ranges::count(entries_, true, &Entry::observed) >
         std::ptrdiff_t{max_observed_changes}) {
    following_ = following_ == Following::closely ? Following::loosely : Following::not_at_all;
    drop_repeats();
  }
}

bool Timeline::is_same(std::string_view a, std::string_view b) const {
  if (a == b) return true;
  const bool closely = following_ == Following::closely;
  const std::optional<Decimal> x = Decimal::parse(a);
  const std::optional<Decimal> y = Decimal::parse(b);
  if (!is_numeric(attribute_) || !x || !y) return !closely;
  if (!is_coordinate(attribute_)) return !closely || is_rounding(*x, *y, 1);
  return closely ? is_rounding(*x, *y, 2) : is_short_move(*x, *y);
}

// The first row to confirm an undated value is kept. It gives the value a date, so that older rows
// from another site, if they come later, do not seem to be the newest word.
void Timeline::drop_repeats() {
  auto kept_end = entries_.begin();
  for (Entry& entry : entries_) {
    if (entry.observed && following_ == Following::not_at_all) continue;
    if (entry.observed && kept_end != entries_.begin()) {
      if (const Entry& last = *std::prev(kept_end); is_same(last.value, entry.value)) {
        if (last.from != Time::earliest()) continue;
        entry.value = last.value;
      }
    }
    std::swap(*kept_end++, entry);
  }
  entries_.erase(kept_end, entries_.end());
}

void Timeline::absorb(const Timeline& other) {
  for (Entry& entry : std::exchange(entries_, other.entries_)) put(std::move(entry));
  following_ = std::max(following_, other.following_);
  observe({});
}

std::string_view Timeline::value_at(Time time) const {
  if (entries_.empty()) return {};
  const auto later =
      std::ranges::upper_bound(entries_.begin() + 1, entries_.end(), time, {}, &Entry::from);
  return (later - 1)->value;
}

void Timeline::write(std::string& out) const {
  put_fixed(out, static_cast<std::uint8_t>(following_));
  put_varint(out, entries_.size());
  for (const Entry& entry : entries_) {
    put_signed(out, entry.from.key());
    put_sized(out, entry.value);
    put_fixed<std::uint8_t>(out, entry.observed ? 1 : 0);
  }
}

void Timeline::read(ByteReader& in) {
  following_ = static_cast<Following>(in.fixed<std::uint8_t>());
  for (std::uint64_t left = in.varint(); left > 0; --left) {
    entries_.push_back({Time::from_key(in.signed_varint()), std::string(in.sized()),
                        in.fixed<std::uint8_t>() != 0});
  }
}

StationRecord::StationRecord(std::string station_id)
    : id(std::move(station_id)), timelines_(all_attributes.begin(), all_attributes.end()) {}

void StationRecord::add_alias(std::string_view alias) {
  const auto place = std::ranges::lower_bound(aliases, alias);
  if (alias != id && (place == aliases.end() || *place != alias)) aliases.emplace(place, alias);
}

void StationRecord::absorb(const StationRecord& other) {
  add_alias(other.id);
  for (const std::string& alias : other.aliases) add_alias(alias);
  for (std::size_t i = 0; i < timelines_.size(); ++i) timelines_[i].absorb(other.timelines_[i]);
}

Station StationRecord::station() const {
  std::optional<Time> first;
  std::vector<Time> starts;
  // One coordinate alone, as of a ship that sails due north, is no position and starts no period.
  const bool has_position = std::ranges::none_of(all_attributes, [&](Attribute attribute) {
    return is_coordinate(attribute) &&
           timelines_[static_cast<std::size_t>(attribute)].entries().empty();
  });
  for (std::size_t place = 0; place < timelines_.size(); ++place) {
    if (!has_position && is_coordinate(all_attributes[place])) continue;
    const std::vector<Timeline::Entry>& entries = timelines_[place].entries();
    if (!entries.empty()) first = std::min(entries[0].from, first.value_or(Time::latest()));
    for (std::size_t i = 1; i < entries.size(); ++i) {
      if (entries[i].value != entries[i - 1].value) starts.push_back(entries[i].from);
    }
  }
  starts.push_back(first.value_or(Time::earliest()));
  std::ranges::sort(starts);
  starts.erase(std::unique(starts.begin(), starts.end()), starts.end());

  Station station{id, aliases, {}};
  for (const Time start : starts) {
    StationAttributes& attributes =
        station.periods.emplace_back(StationPeriod{start, {}}).attributes;
    for (std::size_t i = 0; i < timelines_.size(); ++i) {
      set_attribute(attributes, all_attributes[i], timelines_[i].value_at(start));
    }
    if (!has_position) attributes.latitude = attributes.longitude = std::nullopt;
  }
  return station;
}

void StationRecord::write(std::string& out) const {
  put_varint(out, aliases.size());
  for (const std::string& alias : aliases) put_sized(out, alias);
  for (const Timeline& timeline : timelines_) timeline.write(out);
}

void StationRecord::read(ByteReader& in) {
  for (std::uint64_t left = in.varint(); left > 0; --left) aliases.emplace_back(in.sized());
  for (Timeline& timeline : timelines_) timeline.read(in);
}

}  // namespace hymet
