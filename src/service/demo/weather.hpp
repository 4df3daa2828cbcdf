#pragma once

#include "service/demo/province.hpp"

namespace hymet::demo {

struct Weather {
  double pressure;        ///< hPa, at the place's height.
  double temperature;     ///< °C
  double humidity;        ///< %
  double rain;            ///< mm in the hour that has just ended.
  double wind_direction;  ///< Degrees from north, from 0 to 360.
  double wind_speed;      ///< m/s
};

/// The air over the province at one hour. Cold fronts cross it from the north-west about every five
/// days, and rain drifts from the west, most of it near them.
class Sky {
 public:
  explicit Sky(Hour hour);

  Weather at(const Place& place) const;
  /// The same as at().rain, but quicker.
  double rain(const Place& place) const { return rain(moisture(place, since_front(place))); }

 private:
  double since_front(const Place& place) const;
  double moisture(const Place& place, double since_front) const;
  double rain(double moisture) const;

  double hour_;
  double summer_;       ///< From -1 in January to 1 in July.
  double afternoon_;    ///< From -1 before dawn to 1 at the warmest hour.
  double tide_;         ///< The twice-daily wave of pressure, in hPa.
  double front_cycle_;  ///< Counts the fronts that have passed the centre.
};

}  // namespace hymet::demo
