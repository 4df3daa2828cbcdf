#include "service/demo/province.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numbers>
#include <span>

#include "core/time_text.hpp"
#include "service/demo/noise.hpp"

namespace hymet::demo {
namespace {

constexpr std::size_t prefectures = 12;

struct River {
  std::string_view name;
  double east;  ///< Where it rises, in the far south.
};
constexpr std::array<River, 4> rivers{{{"Lan", -190}, {"Yu", -70}, {"Ming", 50}, {"Qing", 170}}};

double distance(const River& river, const Place& place) {
  const double drawn_in = 1 - (0.5 * ease((place.north + 100) / 400));
  const double bend = 30 * swell(Seed::terrain, river.east, place.north / 70);
  return std::abs((river.east * drawn_in) + bend - place.east);
}

const River& nearest_river(const Place& place) {
  return *std::ranges::min_element(rivers, {},
                                   [&](const River& river) { return distance(river, place); });
}

double ground_height(const Place& place) {
  const double upland = ease((200 - place.east - place.north) / 550);
  const double ridge = (1 + swell(Seed::terrain, place.east / 22, place.north / 22)) / 2;
  const double slope = ease(distance(nearest_river(place), place) / 55);
  return 28 + (260 * upland) + ((120 + (1400 * upland)) * ridge * ridge * slope);
}

/// Spreads `count` places evenly, like the seeds of a sunflower, and then disturbs them.
Place scatter(std::size_t index, std::size_t count) {
  const auto number = static_cast<std::int64_t>(count + index);
  const double angle = static_cast<double>(index) * 2 * std::numbers::pi / std::numbers::phi;
  const double border =
      250 + (35 * swell(Seed::placing, 1.5 * std::cos(angle), 1.5 * std::sin(angle)));
  const double radius =
      border * std::sqrt((static_cast<double>(index) + 0.5) / static_cast<double>(count));
  Place place{(0.85 * radius * std::cos(angle)) + (8 * (chance(Seed::placing, number, 1) - 0.5)),
              (radius * std::sin(angle)) + (8 * (chance(Seed::placing, number, 2) - 0.5))};
  place.height = ground_height(place);
  return place;
}

std::size_t nearest(std::span<const Place> seats, const Place& place) {
  const auto found = std::ranges::min_element(seats, {}, [&](const Place& seat) {
    const double east = seat.east - place.east;
    const double north = seat.north - place.north;
    return (east * east) + (north * north);
  });
  return static_cast<std::size_t>(found - seats.begin());
}

std::string place_name(std::size_t site) {
  constexpr auto firsts = std::to_array<std::string_view>(
      {"Bai",   "Chang",  "Da",   "Dong", "Feng", "Gao", "He",   "Hong",
       "Huang", "Jin",    "Ling", "Long", "Mei",  "Nan", "Ping", "Qing",
       "Shi",   "Shuang", "Song", "Tao",  "Xi",   "Xin", "Yong", "Zhu"});
  constexpr auto seconds = std::to_array<std::string_view>(
      {"feng", "gang", "hu", "jiang", "lin", "ling", "men", "ping", "qiao", "quan", "shan", "shui",
       "tan", "tang", "tian", "xi", "yang", "yuan"});
  constexpr auto villages =
      std::to_array<std::string_view>({"ba", "chong", "cun", "dian", "kou", "pu", "wan", "zhen"});
  const auto pick = [site](const auto& words, int part) {
    return words[static_cast<std::size_t>(
        chance(Seed::naming, static_cast<std::int64_t>(site), part) *
        static_cast<double>(words.size()))];
  };
  return fmt::format("{}{}{}", pick(firsts, 0), pick(seconds, 1),
                     site < Province::national_stations ? "" : pick(villages, 2));
}

}  // namespace

std::string local_time(Hour hour) {
  return format_time(Time::instant((hour + zone_offset) * micros_per_hour)).substr(0, 16);
}

Province::Province(Hour last) : last_(last) {
  std::vector<Place> prefecture_seats;
  for (std::size_t i = 0; i < prefectures; ++i) prefecture_seats.push_back(scatter(i, prefectures));

  std::vector<Place> county_seats;
  std::array<int, prefectures> counties{};
  for (std::size_t i = 0; i < national_stations; ++i) {
    const Place& place = county_seats.emplace_back(scatter(i, national_stations));
    const std::size_t prefecture = nearest(prefecture_seats, place);
    // No real province has the code 99.
    sites_.push_back({fmt::format("57{:03}", i + 1), place_name(i), place,
                      fmt::format("99{:02}{:02}", prefecture + 1, ++counties[prefecture]),
                      nearest_river(place).name});
  }
  for (std::size_t i = 0; sites_.size() < stations; ++i) {
    const Place place = scatter(i, stations - national_stations);
    sites_.push_back({fmt::format("P{}", 1001 + i), place_name(sites_.size()), place,
                      sites_[nearest(county_seats, place)].region, nearest_river(place).name});
  }
}

Hour Province::moving_hour() const {
  return ((((last_ + zone_offset) / 24) - 10) * 24) - zone_offset;
}

Place Province::place(std::size_t site, Hour hour) const {
  const Place& first = sites_[site].place;
  if (site != moved || hour < moving_hour()) return first;
  return {first.east - 4.2, first.north + 2.6, first.height + 186};
}

std::string Province::station_list() const {
  std::string csv = "station,name,lat,lon,height,region,basin,class,aliases,valid_from\n";
  const auto add_row = [&](std::size_t index, const Place& at, std::string_view from) {
    const Site& site = sites_[index];
    const bool is_national = index < national_stations;
    fmt::format_to(std::back_inserter(csv), "{},{},{:.4f},{:.4f},{:.1f},{},{},{},{},{}\n", site.id,
                   site.name, at.latitude(), at.longitude(), at.height, site.region, site.basin,
                   is_national ? "national" : "regional", is_national ? "0-20000-0-" + site.id : "",
                   from);
  };
  for (std::size_t i = 0; i < sites_.size(); ++i) add_row(i, sites_[i].place, "");
  add_row(moved, place(moved, last_), local_date(moving_hour()));
  return csv;
}

}  // namespace hymet::demo
