#include "app/parts.hpp"

namespace hymet {

ClusterConfig read_cluster(const ConfigSection& section) {
  section.only({});
  return {};
}

}  // namespace hymet
