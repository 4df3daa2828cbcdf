#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/station.hpp"
#include "catalog/station_attribute.hpp"
#include "core/bytes.hpp"

namespace hymet {

/// An attribute's value at one time, spelled as by attribute_text().
struct Sighting {
  Time time;
  std::string value;
};

/// What station lists and rows of observations have said of one attribute of one station. It
/// stays small however many rows there are.
class Timeline {
 public:
  /// A value that holds until the next entry. The first also stands for the times before it.
  struct Entry {
    Time from;  ///< Time::earliest() for the value of an undated list.
    std::string value;
    bool observed = false;  ///< From a row of observations rather than a list.
  };

  /// Rows may change an attribute this often before it counts as restless.
  static constexpr std::size_t max_observed_changes = 24;

  explicit Timeline(Attribute attribute) : attribute_(attribute) {}

  /// Takes a list's value. An undated one, from Time::earliest(), holds until the first dated.
  void state(Time from, std::string value);
  /// Takes rows' values. Of two for one time, the later given stands.
  void observe(std::span<const Sighting> sightings);
  /// Adds another's entries, except at times that have one here.
  void absorb(const Timeline& other);

  const std::vector<Entry>& entries() const { return entries_; }
  /// Empty if nothing is known.
  std::string_view value_at(Time time) const;

  void write(std::string& out) const;
  void read(ByteReader& in);

 private:
  /// How closely rows are followed. Each step is taken when they have made too many entries.
  enum class Following : std::uint8_t {
    closely,
    loosely,     ///< A wavering position, or sources that disagree: only long moves count.
    not_at_all,  ///< A ship: its rows have positions, and the station has none.
  };

  void put(Entry entry);
  bool is_same(std::string_view a, std::string_view b) const;
  void drop_repeats();

  Attribute attribute_;
  Following following_ = Following::closely;
  std::vector<Entry> entries_;  // in time order, one at most for a time
};

/// One version of a station as it is stored, from which its periods follow.
class StationRecord {
 public:
  explicit StationRecord(std::string station_id);

  std::string id;
  std::vector<std::string> aliases;

  Timeline& timeline(Attribute attribute) {
    return timelines_[static_cast<std::size_t>(attribute)];
  }
  void add_alias(std::string_view alias);
  /// Takes over the names and entries of a record that turns out to be the same station.
  void absorb(const StationRecord& other);

  Station station() const;

  /// The stored form, which leaves out the id.
  void write(std::string& out) const;
  void read(ByteReader& in);

 private:
  std::vector<Timeline> timelines_;  // by Attribute
};

}  // namespace hymet
