#include "app/parts.hpp"
#include "backends/elasticsearch/elastic_index.hpp"

namespace hymet {

void open_index(Store& store, const ClusterConfig& config) {
  ClusterConfig placed = config;
  std::string& ca_file = placed.index.ca_file;
  if (!ca_file.empty()) ca_file = store.folder / ca_file;  // An absolute path stays as it is.
  store.index = elastic::make_index(store, placed);
  for (ServiceProbe& probe : elastic::make_probes(placed))
    store.services.push_back(std::move(probe));
}

}  // namespace hymet
