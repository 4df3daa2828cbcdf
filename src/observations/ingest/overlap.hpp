#pragma once

#include <cstdint>
#include <unordered_map>

#include "core/batch.hpp"

namespace hymet {

/// Makes sure that no two inputs of a load have a row of the same station and time, so that one
/// commit of them all gives what a commit of each would.
class OverlapGuard {
 public:
  /// Throws Fault::conflict where inputs may overlap, or there are too many rows to tell.
  void check(const Batch& rows);

 private:
  std::unordered_map<std::uint64_t, std::uint32_t> sources_;  ///< By a hash of station and time.
};

}  // namespace hymet
