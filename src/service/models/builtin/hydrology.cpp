#include "service/models/builtin/hydrology.hpp"

namespace hymet::builtin {

void add_hydrology_models(std::vector<Declaration>& models) { models.push_back(muskingum_model()); }

}  // namespace hymet::builtin
