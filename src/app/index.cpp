#include "app/parts.hpp"

namespace hymet {

void open_index(Store& /*store*/, const ClusterConfig& /*config*/) {}

}  // namespace hymet
