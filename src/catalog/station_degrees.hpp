#pragma once

// Latitudes and longitudes as station lists write them.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "catalog/station_attribute.hpp"

namespace hymet {

/// What a bare number means.
enum class Notation : std::uint8_t {
  decimal,        ///< 34.45
  point_minutes,  ///< 34.27 is 34°27′, and 34.2730 adds 30″.
  minutes,        ///< 3427 is 34°27′, and 3427.5 adds half a minute.
  seconds,        ///< 342730 is 34°27′30″.
};

/// Reads a bare number in `notation`, or a spelling that explains itself, such as `34.45N` or
/// `34°27′30″`. Minutes become degrees to six decimals. Gives nothing for what is not this
/// coordinate of a place on Earth.
std::optional<Decimal> parse_degrees(std::string_view text, Attribute coordinate,
                                     Notation notation);

/// Whether a number without a point between degrees and minutes is long enough to have seconds.
bool has_seconds(std::string_view text, Attribute coordinate);

/// Whether these numbers, spread over several degrees, avoid the hundredths from 60 to 99 beyond
/// what chance could explain.
bool suggests_point_minutes(std::span<const Decimal> latitudes,
                            std::span<const Decimal> longitudes);

}  // namespace hymet
