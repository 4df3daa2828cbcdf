#include "service/models/builtin/hydrology.hpp"

#include "core/error.hpp"

namespace hymet::builtin {

void add_hydrology_models(std::vector<Declaration>& models) {
  for (const auto declare :
       {xaj_model, calibrate_model, muskingum_model, scores_model, forecast_grade_model}) {
    models.push_back(declare());
  }
}

void check_running(const RunControl& control) {
  if (control.must_stop()) throw Error(Fault::unavailable, "it was stopped");
}

}  // namespace hymet::builtin
