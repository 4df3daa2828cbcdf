#include "catalog/station_filter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/error.hpp"

namespace hymet {
namespace {

constexpr Decimal full_circle(360, 0);

/// The same meridian, from 0 up to 360.
Decimal eastward(Decimal degrees) {
  while (degrees < Decimal()) degrees += full_circle;
  while (degrees >= full_circle) degrees += -full_circle;
  return degrees;
}

/// The digits that everything inside a region shares. GB/T 2260 gives two each to the province,
/// prefecture and county, and statistical codes add three each for the township and village.
std::string_view region_prefix(std::string_view code) {
  while ((code.size() == 12 || code.size() == 9) && code.ends_with("000")) code.remove_suffix(3);
  while ((code.size() == 6 || code.size() == 4) && code.ends_with("00")) code.remove_suffix(2);
  return code;
}

/// Whether a station's value is, or lies inside, the one asked for.
bool is_within(Attribute attribute, std::string_view value, std::string_view asked) {
  const std::optional<std::uint64_t> number = parse_count(value);
  if (!number) {
    return value.size() == asked.size() &&
           (value == asked || lower_case(value) == lower_case(asked));
  }
  constexpr std::size_t county_digits = 6;
  if (attribute == Attribute::region && value.size() >= county_digits) {
    return asked.size() >= 2 && value.starts_with(region_prefix(asked));
  }
  return number == parse_count(asked);  // CMA writes its classes both as 011 and as 11
}

bool is_any(Attribute attribute, std::string_view value, const std::vector<std::string>& asked) {
  return asked.empty() || std::ranges::any_of(asked, [&](const std::string& one) {
           return is_within(attribute, value, one);
         });
}

[[noreturn]] void refuse_unknown(Attribute attribute, std::string_view asked,
                                 const StationDirectory& directory) {
  std::set<std::string> distinct;
  for (const Station& station : directory.all()) {
    for (const StationPeriod& period : station.periods) {
      distinct.insert(attribute_text(period.attributes, attribute));
    }
  }
  distinct.erase("");
  const std::string_view name = attribute_name(attribute);
  throw Error(Fault::not_found, fmt::format("no station has the {} {}", name, in_quotes(asked)),
              distinct.empty()
                  ? fmt::format("Load a list with a '{}' column: 'hymet stations load FILE'.", name)
                  : suggest(asked, std::vector(distinct.begin(), distinct.end())));
}

template <class Test>
bool any_period(const StationDirectory& directory, Test test) {
  return std::ranges::any_of(directory.all(), [&](const Station& station) {
    return std::ranges::any_of(station.periods, test, &StationPeriod::attributes);
  });
}

std::vector<std::string> known_values(const Options& options, Attribute attribute,
                                      const StationDirectory& directory) {
  const std::string_view name = attribute_name(attribute);
  std::vector<std::string> values = options.list(name);
  std::erase(values, "");
  if (values.empty() && options.has(name)) {
    throw Error(Fault::usage, fmt::format("--{} is empty", name), "Give a value, or leave it out.");
  }
  for (const std::string& asked : values) {
    const auto has_it = [&](const StationAttributes& attributes) {
      return is_within(attribute, attribute_text(attributes, attribute), asked);
    };
    if (!any_period(directory, has_it)) refuse_unknown(attribute, asked, directory);
  }
  return values;
}

}  // namespace

Box Box::parse(std::string_view text) {
  const auto refusal = [&](std::string_view cause) {
    return Error(Fault::usage, fmt::format("--bbox {} {}", in_quotes(text), cause),
                 "Give west, south, east and north in degrees, as in 111.5,27,114,29.5.");
  };
  std::vector<Decimal> edges;
  for (const std::string_view edge : split(text, ',')) {
    const std::optional<Decimal> degrees = Decimal::parse(trimmed(edge));
    if (!degrees) throw refusal("is not four numbers");
    edges.push_back(*degrees);
  }
  if (edges.size() != 4) throw refusal("is not four numbers");
  const Decimal east = edges[2];
  Box box;
  box.west_ = edges[0];
  box.south_ = edges[1];
  box.north_ = edges[3];
  if (!is_plausible(Attribute::latitude, box.south_) ||
      !is_plausible(Attribute::latitude, box.north_)) {
    throw refusal("has a latitude outside -90 to 90");
  }
  if (!is_plausible(Attribute::longitude, box.west_) || !is_plausible(Attribute::longitude, east)) {
    throw refusal("has a longitude outside -180 to 360");
  }
  if (box.south_ > box.north_) throw refusal("has its south above its north");
  box.width_ = east >= box.west_ ? east - box.west_ : eastward(east - box.west_);
  return box;
}

bool Box::contains(Decimal latitude, Decimal longitude) const {
  return south_ <= latitude && latitude <= north_ &&
         is_plausible(Attribute::longitude, longitude) && eastward(longitude - west_) <= width_;
}

bool StationFilter::is_asked_for(const Options& options) {
  return std::ranges::any_of(station_filter_options,
                             [&](const OptionSpec& spec) { return options.has(spec.name); });
}

StationFilter StationFilter::parse(const Options& options, const StationDirectory& directory) {
  StationFilter filter;
  if (const auto box = options.text("bbox")) filter.box = Box::parse(*box);
  filter.regions = known_values(options, Attribute::region, directory);
  filter.basins = known_values(options, Attribute::basin, directory);
  filter.classes = known_values(options, Attribute::station_class, directory);
  return filter;
}

bool StationFilter::matches(const StationAttributes& attributes) const {
  const bool is_inside = !box || (attributes.latitude && attributes.longitude &&
                                  box->contains(*attributes.latitude, *attributes.longitude));
  return is_inside && is_any(Attribute::region, attributes.region, regions) &&
         is_any(Attribute::basin, attributes.basin, basins) &&
         is_any(Attribute::station_class, attributes.station_class, classes);
}

std::vector<TimeRange> StationFilter::times(const Station* station, const Zone& zone) const {
  if (empty()) return {TimeRange()};
  std::vector<TimeRange> ranges;
  if (station == nullptr) return ranges;
  bool matched = false;
  for (const StationPeriod& period : station->periods) {
    if (matches(period.attributes) == matched) continue;
    matched = !matched;
    const Time start = &period == station->periods.data() ? Time::earliest() : period.start(zone);
    if (matched) {
      ranges.push_back({start, Time::latest()});
    } else {
      ranges.back().last = start.previous();
    }
  }
  return ranges;
}

}  // namespace hymet
