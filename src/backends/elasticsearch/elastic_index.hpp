#pragma once

#include <memory>

#include "service/index.hpp"
#include "service/store.hpp"

namespace hymet::elastic {

/// For a store whose table and catalogue are in HBase. It connects only when it is used.
std::shared_ptr<Index> make_index(const Store& store, const ClusterConfig& config);

/// One for each of the index's servers.
std::vector<ServiceProbe> make_probes(const ClusterConfig& config);

}  // namespace hymet::elastic
