#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.hpp"
#include "core/batch.hpp"
#include "observations/station_list.hpp"

namespace hymet {

enum class ValueType : std::uint8_t {
  undecided,  ///< No load has brought a number or a text yet. Reads treat it as numeric.
  number,
  text,
};

enum class ElementKind : std::uint8_t { instant, total, direction, code };

/// The part of a row's own position that an element holds.
enum class Axis : std::uint8_t { none, latitude, longitude, height };

struct Element {
  std::string name;
  ValueType type = ValueType::undecided;
  std::string unit;
  ElementKind kind = ElementKind::instant;
  Micros period = 0;  ///< What a total covers, up to its time; 0 means the dataset's step.
  Axis axis = Axis::none;
  /// How written codes are read, as loads have decided: a spelling gives a state's name, or
  /// "number" where it is an ordinary value.
  std::map<std::string, std::string> codes;
  /// Set by the store: the revision that added it, and the first that gave it a state other than
  /// missing (0 if none), from which on it has a `NAME_state` column.
  Revision since = 0;
  Revision states_since = 0;

  bool operator==(const Element&) const = default;
};

/// An extra key. A row may leave it absent, which is a key value of its own.
struct Key {
  std::string name;
  ValueType type = ValueType::undecided;
  /// The key `seq` that ConflictRule::keep adds. Its 1 is stored as absent, so that rows from
  /// before it was added need no change; readers show absent as 1.
  bool is_sequence = false;

  bool operator==(const Key&) const = default;
};

/// What a dataset is. Keys and elements are only ever appended, since their places are their ids.
struct Definition {
  std::string code;
  std::string zone;  ///< For Zone::parse(); empty, and taken as UTC, until someone gives one.
  Micros step = 0;   ///< The expected time between a station's rows; 0 if there is none.
  Micros keep = 0;   ///< How long its rows are kept; 0 is for ever.
  /// Set by the store: the times whose rows `expire` has destroyed, in order and apart.
  std::vector<TimeRange> expired;
  std::vector<Key> keys;
  std::vector<Element> elements;
  /// The options that describe its files, for later loads: names and values as in Options.
  std::vector<std::pair<std::string, std::string>> load_options;

  /// An element's place, by its exact name or else by the only name that differs in case alone.
  std::optional<std::size_t> find_element(std::string_view name) const;
  /// The same, but throws Fault::not_found with the nearest name.
  std::size_t require_element(std::string_view name) const;

  bool operator==(const Definition&) const = default;
};

/// A dataset at one commit. Copies are cheap, and never change.
struct Dataset {
  std::string name;
  std::uint32_t id = 0;  ///< Survives a rename, and is never used again after a drop.
  Stamp stamp;
  std::shared_ptr<const Definition> definition;
  std::string definition_id;  ///< That of the commit which last changed the definition.
  std::shared_ptr<const StationList> stations;
  std::uint64_t rows = 0;
  /// Covers every row that it has ever had.
  TimeRange span = TimeRange::none();
  Micros grain = micros_per_day;  ///< Divides every one of those rows' times.
  bool has_dates = false;
  bool has_instants = false;
};

/// Throws Fault::usage unless the name has 1 to 128 bytes of letters of any script, digits, `_`,
/// `-` and `.`, and starts with neither of the last two.
void check_dataset_name(std::string_view name);

std::string_view kind_name(ElementKind kind);

/// As in "PRE_1h (number, mm, total over 1h)".
std::string describe(const Element& element);

/// Sets an element's kind from `instant`, `total`, `total:1h`, `direction` or `code`; else throws
/// Fault::usage.
void set_kind(Element& element, std::string_view kind);

/// The stored form of a definition: JSON.
std::string serialize(const Definition& definition);
Definition parse_definition(std::string_view json);

}  // namespace hymet
