#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "catalog/station.hpp"

namespace hymet {

/// One member of StationAttributes. The numbers are stored.
enum class Attribute : std::uint8_t {
  name,
  latitude,
  longitude,
  height,
  region,
  basin,
  station_class
};

inline constexpr std::array all_attributes{
    Attribute::name,   Attribute::latitude, Attribute::longitude,    Attribute::height,
    Attribute::region, Attribute::basin,    Attribute::station_class};

/// `name`, `lat`, `lon`, `height`, `region`, `basin` or `class`.
std::string_view attribute_name(Attribute attribute);
/// The attribute with this name or a usual spelling of it (`Latitude`, `Alti`, `STNM`, `纬度`).
std::optional<Attribute> attribute_named(std::string_view name);

constexpr bool is_coordinate(Attribute attribute) {
  return attribute == Attribute::latitude || attribute == Attribute::longitude;
}
constexpr bool is_numeric(Attribute attribute) {
  return is_coordinate(attribute) || attribute == Attribute::height;
}
/// Empty for a text.
std::string_view attribute_unit(Attribute attribute);

/// The text, or the number in plain spelling; empty if unknown.
std::string attribute_text(const StationAttributes& attributes, Attribute attribute);
void set_attribute(StationAttributes& attributes, Attribute attribute, std::string_view text);

/// Whether a number can be this attribute of a place on Earth. Longitudes may run from 0 to 360.
bool is_plausible(Attribute attribute, Decimal value);

/// Whether a height's column is in feet, by its unit or the end of its name: `Elevation (ft)`.
bool is_in_feet(std::string_view name_or_unit);
inline constexpr Decimal metres_per_foot(3048, 4);

/// A column's name without case, punctuation or a bracketed unit: `Elevation (m)` is `elevation`.
std::string bare_name(std::string_view name);

}  // namespace hymet
