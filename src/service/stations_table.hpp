#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/station_attribute.hpp"
#include "core/limits.hpp"
#include "core/options.hpp"
#include "service/stations.hpp"

namespace hymet {

// The columns that a listing has besides the attributes, and what divides its aliases.
inline constexpr std::string_view aliases_column = "aliases";
inline constexpr std::string_view valid_from_column = "valid_from";
inline constexpr char alias_separator = ';';

/// One row of a station list, read and checked.
struct ListedStation {
  const StationFile* file;
  std::uint64_t line;
  std::string id;
  std::vector<std::string> aliases;
  Time from;
  /// By Attribute, as attribute_text() spells them; empty where the row gives none.
  std::array<std::string, all_attributes.size()> values;

  /// The file and line, for messages.
  std::string place() const;
};

struct StationTable {
  std::vector<ListedStation> rows;
  std::vector<std::string> ignored_columns;
};

/// Recognises a list's columns and reads its rows, by load_stations_options().
StationTable read_station_table(const StationFile& file, const Options& options,
                                const Limits& limits);

}  // namespace hymet
