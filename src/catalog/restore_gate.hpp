#pragma once

#include "core/error.hpp"
#include "core/time.hpp"

namespace hymet {

/// Keeps everyone else out of a store from the start of a restore to its end, however far apart
/// those are. It is stored with the data, so it stops running servers and other nodes too. Each
/// back end's Catalog is also its gate.
class RestoreGate {
 public:
  virtual ~RestoreGate() = default;
  /// Lets this process use the store even while the gate is shut.
  virtual void admit() = 0;
  virtual bool is_shut() const = 0;
  /// Every commit from now on is later than `latest`, whatever the clock says.
  virtual void shut(Micros latest) = 0;
  virtual void open() = 0;
};

[[noreturn]] inline void throw_gate_shut() {
  throw Error(Fault::unavailable, "this store is not whole: a restore into it has not finished",
              "Wait for 'hymet restore' to end or, if it was cut off, run it again.");
}

}  // namespace hymet
