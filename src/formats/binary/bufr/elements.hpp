#pragma once

// Which of BUFR's descriptors are loaded, and under which of CMA's names and units.

#include <cstdint>
#include <string_view>

#include "core/decimal.hpp"
#include "formats/records.hpp"

namespace hymet::bufr {

/// The column that keys the levels of a sounding.
inline constexpr std::string_view level_column = "PRS_HWC";

struct Quantity {
  std::string_view unit;
  std::string_view kind;
  Decimal factor{1, 0};
  Decimal offset;
};

/// What the descriptors before an element add to its name.
enum class Suffix : std::uint8_t {
  none,
  period,           ///< `_6h`
  period_not_hour,  ///< The same, but nothing for an hour, as CMA has it for extremes.
  averaging,        ///< `_Avg_10mi`, or nothing in a sounding.
  depth,            ///< `_5cm`
};

struct Mapping {
  int descriptor;
  std::string_view name;
  const Quantity* quantity;
  Suffix suffix = Suffix::none;
};

/// Null for a descriptor that is not loaded.
const Mapping* mapping_of(int descriptor);

/// Gives the units of a transcript's columns, and the load options that BUFR settles.
void describe_columns(Header& header);

}  // namespace hymet::bufr
