#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "core/batch.hpp"

namespace hymet {

/// The rows that an index proposes for a read, by the table's own keys for them. It may name rows
/// that do not match, or do not exist.
struct Shortlist {
  /// Each station's keys, in byte order and without repeats.
  std::unordered_map<StationNumber, std::vector<std::string>> keys;
};

}  // namespace hymet
