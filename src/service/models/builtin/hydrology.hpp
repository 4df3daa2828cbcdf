#pragma once

// The models of forecasting and evaluation, and what their requests share.

#include <functional>
#include <span>
#include <string>

#include "models/hydrology/scores.hpp"
#include "service/models/builtin/builtin.hpp"
#include "service/models/builtin/timeline.hpp"

namespace hymet::builtin {

Declaration xaj_model();
Declaration calibrate_model();
Declaration muskingum_model();
Declaration scores_model();
Declaration forecast_grade_model();

struct Parameter {
  std::string_view name;
  std::string_view unit;
  std::string_view meaning;
  double least;  ///< The values that the model can take.
  double most;
  double low = 0;  ///< The customary range, which `calibrate` searches.
  double high = 0;
  bool is_whole = false;

  double read(const Value& value) const {
    return is_whole ? value.count(least, most) : value.number_in(least, most);
  }
};

/// A model's request, as `calibrate` sees it. It views the request, which must outlive it.
struct Fittable {
  std::vector<Parameter> parameters;
  /// One for each parameter; NaN where the request gives none.
  std::vector<double> values;
  /// Those that the request must give, or leave to be fitted.
  std::vector<bool> is_needed;
  std::string_view flow_unit;
  /// Fills `flow` from its start, or returns why these values cannot be run. Safe on many threads.
  std::function<std::string(std::span<const double> values, std::span<double> flow)> run;
};

Fittable fittable_xaj(const Value& request, Timeline& timeline);
Fittable fittable_muskingum(const Value& request, Timeline& timeline);

Fields score_fields();
/// Refuses `obs` if no pair has both values.
Result write_scores(std::span<const double> sim, std::span<const double> obs, const Value& source);

/// Throws once the run is cancelled or out of time.
void check_running(const RunControl& control);

}  // namespace hymet::builtin
