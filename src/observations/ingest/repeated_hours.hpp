#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "core/batch.hpp"

namespace hymet {

/// Rows whose local time the clocks showed twice. Only their order in the file tells which is
/// which, and threads read a file out of order, so they wait here until all of it has been read.
class RepeatedHours {
 public:
  struct Row {
    std::uint32_t row;
    Time later;
  };

  /// Moves the given rows, which have their earlier instant, out of the batch.
  void hold(Batch& batch, const std::vector<Row>& rows);
  /// The rows, each with the earlier instant until its station's times turn back, then the later.
  Batch release();

 private:
  Batch held_;
  std::vector<Time> later_;
  std::map<std::uint32_t, std::int64_t> trend_;  ///< By source: steps forward less steps back.
};

}  // namespace hymet
