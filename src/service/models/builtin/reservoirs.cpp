#include "service/models/builtin/builtin.hpp"

namespace hymet::builtin {

void add_reservoir_models(std::vector<Declaration>& /*models*/) {}

}  // namespace hymet::builtin
