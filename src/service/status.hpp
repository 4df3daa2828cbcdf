#pragma once

#include <string>
#include <vector>

#include "formats/json_object.hpp"
#include "service/index.hpp"
#include "service/reply.hpp"
#include "service/store.hpp"

namespace hymet {

struct StatusReport : Report {
  /// What is down, as in "HBase at thrift1:9090"; empty if all is well.
  std::vector<std::string> faults;
};

/// Asks every service at once, so it takes as long as the slowest. What cannot be read is left out.
StatusReport store_status(const Store& store);

std::string describe(const IndexState& state);
JsonObject to_json(const IndexState& state);

}  // namespace hymet
