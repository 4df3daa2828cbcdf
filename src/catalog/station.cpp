#include "catalog/station.hpp"

#include <algorithm>

namespace hymet {

Time StationPeriod::start(const Zone& zone) const {
  if (from == Time::earliest() || !from.is_date()) return from;
  const Micros midnight = zone.to_utc(from.micros()).earlier;
  return midnight == from.micros() ? from : Time::instant(midnight);
}

const StationPeriod& Station::period_at(Time time, const Zone& zone) const {
  const auto later =
      std::partition_point(periods.begin() + 1, periods.end(), [&](const StationPeriod& period) {
        return (time.is_date() ? period.from : period.start(zone)) <= time;
      });
  return *(later - 1);
}

StationDirectory::StationDirectory(std::vector<Station> stations) : stations_(std::move(stations)) {
  std::ranges::sort(stations_, {}, &Station::id);
  for (std::size_t i = 0; i < stations_.size(); ++i) {
    by_name_.emplace(stations_[i].id, i);
    for (const std::string& alias : stations_[i].aliases) by_name_.emplace(alias, i);
  }
}

const Station* StationDirectory::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : &stations_[found->second];
}

}  // namespace hymet
