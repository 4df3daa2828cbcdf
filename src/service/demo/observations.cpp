#include "service/demo/observations.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/parallel.hpp"
#include "observations/known_elements.hpp"
#include "service/demo/noise.hpp"
#include "service/demo/plants.hpp"
#include "service/demo/weather.hpp"
#include "service/load.hpp"

namespace hymet::demo {
namespace {

constexpr auto surface_elements = std::to_array<std::string_view>(
    {"PRS", "TEM", "RHU", "PRE_1h", "WIN_D_Avg_2mi", "WIN_S_Avg_2mi"});
constexpr std::size_t temperature_element = 1;
using Reading = std::array<Cell, surface_elements.size()>;

Cell tenths(double value) { return Cell::number(std::lrint(value * 10), 1); }
Cell whole(double value) { return Cell::number(std::lrint(value), 0); }

/// Now and then a regional station falls silent for part of a day.
bool is_silent(std::size_t site, Hour hour) {
  const auto station = static_cast<std::int64_t>(site);
  if (site < Province::national_stations || chance(Seed::outages, station, hour / 24) > 0.02)
    return false;
  return static_cast<double>(hour % 24) >= 24 * chance(Seed::outages, station, hour / 24, 1);
}

/// What a site's instruments make of the weather.
Reading measure(const Weather& weather, std::size_t site, Hour hour) {
  const auto station = static_cast<std::int64_t>(site);
  const double error = chance(Seed::sensors, station, hour) - 0.5;
  const bool is_trace = weather.rain > 0 && weather.rain <= 0.05;
  const bool is_calm = weather.wind_speed < 0.25;
  Reading reading{tenths(weather.pressure),
                  tenths(weather.temperature + (0.4 * error)),
                  whole(std::min(100.0, weather.humidity - (3 * error))),
                  is_trace ? Cell(Cell::trace) : tenths(weather.rain),
                  is_calm ? Cell(Cell::calm) : whole(weather.wind_direction),
                  tenths(weather.wind_speed)};
  const auto faulty = static_cast<std::size_t>(4000 * chance(Seed::faults, station, hour));
  if (site >= Province::national_stations && faulty < reading.size())
    reading[faulty] = Cell(Cell::missing);
  return reading;
}

Batch surface_rows(const Province& province, std::span<const Sky> skies,
                   std::span<const StationNumber> numbers, std::size_t first_site) {
  Batch rows;
  for (std::size_t i = 0; i < surface_elements.size(); ++i) rows.column(element_column(i));
  for (std::size_t site = first_site; site < first_site + numbers.size(); ++site) {
    for (Hour hour = province.first_hour(); const Sky& sky : skies) {
      if (!is_silent(site, hour)) {
        Reading reading = measure(sky.at(province.place(site, hour)), site, hour);
        for (const Mistake& mistake : mistakes) {
          if (mistake.site != site || hour != province.last_hour() - mistake.hours_ago) continue;
          reading[temperature_element] =
              Cell::number(reading[temperature_element].payload() + 200, 1);
        }
        rows.stations.push_back(numbers[site - first_site]);
        rows.times.push_back(Time::instant(hour * micros_per_hour));
        rows.lines.push_back((site * skies.size()) +
                             static_cast<std::size_t>(hour - province.first_hour()) + 1);
        for (std::size_t i = 0; i < reading.size(); ++i)
          rows.columns[i].cells.push_back(reading[i]);
      }
      ++hour;
    }
  }
  rows.origins.assign(rows.size(), Origin(0, Rank::unmarked));
  return rows;
}

void load_surface(Store& store, const Province& province, std::span<const Sky> skies,
                  Progress& progress) {
  Load load("surface", std::nullopt, store.scratch);
  load.user = user_name;
  load.sources = {{"generated weather", ""}};
  load.definition.code = "A.0012.0001.S001";
  load.definition.zone = zone_name;
  load.definition.step = micros_per_hour;
  for (const std::string_view name : surface_elements) {
    load.definition.elements.emplace_back(known_element(name)).type = ValueType::number;
  }
  std::vector<StationNumber> numbers;
  for (const Site& site : province.sites()) numbers.push_back(load.station(site.id));

  constexpr std::size_t sites_in_batch = 120;
  static_assert(Province::stations % sites_in_batch == 0);
  progress.begin("Making weather", Province::stations);
  parallel_for(Province::stations / sites_in_batch, [&](std::size_t batch) {
    const std::size_t first = batch * sites_in_batch;
    load.add(
        surface_rows(province, skies, std::span(numbers).subspan(first, sites_in_batch), first));
    progress.advance(sites_in_batch);
  });
  store.table->commit(load, progress);
}

void load_text(Store& store, std::string dataset, std::string name, std::string_view csv,
               Options options) {
  load(store,
       {std::move(dataset), {{std::move(name), csv}}, std::move(options), std::string(user_name)});
}

void load_corrections(Store& store, const Province& province) {
  std::string csv = "station,time,TEM\n";
  for (const Mistake& mistake : mistakes) {
    const Hour hour = province.last_hour() - mistake.hours_ago;
    const Reading reading =
        measure(Sky(hour).at(province.place(mistake.site, hour)), mistake.site, hour);
    csv += fmt::format("{},{}+08:00,{}\n", province.sites()[mistake.site].id, local_time(hour),
                       value_text(reading[temperature_element], {}));
  }
  load_text(store, "surface", "generated corrections", csv, {{"correction", "CCA"}});
}

/// SL 323's reservoir table for four dams that have a weather station. Rain drains from the
/// catchment over a day or so, and the gates release more as the pool rises.
void load_reservoirs(Store& store, const Province& province, std::span<const Sky> skies) {
  constexpr double million_m3_an_hour = 0.0036;  // for each m³/s
  std::string csv = "station,time,RZ,INQ,OTQ,W\n";
  for (const std::size_t site : {400U, 900U, 1400U, 1900U}) {
    const Site& dam = province.sites()[site];
    const double area = static_cast<double>(site);  // of the catchment, in km²
    const double usual_flow = area / 40;
    const double usual_storage = area / 5;
    double soil = 0;  // mm
    double storage = usual_storage;
    for (Hour hour = province.first_hour(); const Sky& sky : skies) {
      soil += 0.5 * sky.rain(dam.place);
      const double runoff = soil / 30;
      soil -= runoff;
      const double inflow = (0.6 * usual_flow) + (runoff * area / 3.6);
      const double outflow = usual_flow * std::pow(storage / usual_storage, 6);
      storage += (inflow - outflow) * million_m3_an_hour;
      const double level = dam.place.height - 50 + (40 * std::cbrt(storage / usual_storage));
      csv += fmt::format("{},{}+08:00,{:.2f},{:.1f},{:.1f},{:.3f}\n", dam.id, local_time(hour++),
                         level, inflow, outflow, storage);
    }
  }
  load_text(store, "reservoirs", "generated ST_RSVR_R", csv, {{"tz", std::string(zone_name)}});
}

void load_catchments(Store& store) {
  const Catchments csv = catchments();
  const std::string zone(zone_name);
  if (!store.table->find("assumed_weather")) {
    load_text(store, "assumed_weather", "assumed rain and evaporation", csv.weather,
              {{"tz", zone},
               {"unit", "PRE=mm"},
               {"unit", "PET=mm"},
               {"kind", "PRE=total:1d"},
               {"kind", "PET=total:1d"}});
  }
  if (!store.table->find("assumed_inflow")) {
    load_text(store, "assumed_inflow", "assumed local inflows", csv.inflow,
              {{"tz", zone}, {"unit", "Q=m3/s"}});
  }
}

}  // namespace

void load_observations(Store& store, const Province& province, Progress& progress) {
  std::vector<Sky> skies;
  for (Hour hour = province.first_hour(); hour <= province.last_hour(); ++hour)
    skies.emplace_back(hour);
  if (!store.table->find("surface")) load_surface(store, province, skies, progress);
  if (require_dataset(*store.table, "surface").stamp.revision == 1)
    load_corrections(store, province);
  if (!store.table->find("reservoirs")) load_reservoirs(store, province, skies);
  load_catchments(store);
}

}  // namespace hymet::demo
