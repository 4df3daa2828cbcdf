#pragma once

// A request for Xin'anjiang, read once and then run with any values of its parameters.

#include <span>
#include <string>
#include <vector>

#include "models/hydrology/xaj.hpp"
#include "service/models/builtin/hydrology.hpp"

namespace hymet::builtin {

std::span<const Parameter> xaj_parameters();
Fields xaj_request_fields();
Fields xaj_state_fields();

/// A basin that is not divided has one of these.
struct Subbasin {
  std::string name;
  std::string place;  ///< For messages; empty for a whole basin.
  double area_km2 = 0;
  double share = 1;  ///< Of the whole area.
  std::vector<double> rain;
  std::vector<double> pet;     ///< Empty for the request's.
  std::vector<double> values;  ///< Its own parameters; NaN for the request's.
  std::optional<std::size_t> reaches;
  hydrology::XajState state;  ///< A store that is NaN starts half full.
};

struct XajStart {
  hydrology::XajParameters parameters;
  hydrology::XajState state;
  std::string fault;  ///< Why these cannot be run; empty if they can.
};

struct XajRequest {
  XajRequest(const Value& request, Timeline& timeline);

  /// Whether some sub-basin needs the request's value of a parameter.
  bool needs(std::size_t parameter) const;
  /// With `shared` in place of `values`.
  XajStart start(const Subbasin& basin, std::span<const double> shared) const;
  hydrology::XajBalance run(const Subbasin& basin, XajStart& start, std::span<double> flow,
                            std::span<double> evaporation = {}) const;
  /// The flow in m3/s of 1 mm a step.
  double flow_of_a_mm(double area) const { return area / (3.6 * step_hours); }
  /// As `initial_state` takes it.
  Result write(const hydrology::XajState& state) const;

  hydrology::XajVariant variant;
  double step_hours;
  std::vector<double> pet;
  std::vector<double> values;  ///< One for each of xaj_parameters(); NaN if it is not given.
  std::vector<Subbasin> basins;
  double area_km2 = 0;  ///< 0 if it is not known.
};

}  // namespace hymet::builtin
