#pragma once

#include <chrono>

#include "backends/hbase/journal.hpp"

namespace hymet::hbase {

/// Clears up after writers that died, where no other writer comes to do it. One thread calls it.
class Sweeper {
 public:
  /// Finishes the decided commits of writers that have been silent for the lease, judging by
  /// earlier calls, frees their other slots, and removes their staged rows. Returns whether there
  /// was such a writer.
  bool sweep(const Journal& journal);

 private:
  using Steady = std::chrono::steady_clock;

  std::map<std::string, std::pair<Slot, Steady::time_point>> seen_;
  Steady::time_point next_look_at_staging_;
};

}  // namespace hymet::hbase
