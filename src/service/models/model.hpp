#pragma once

// The seam under runs and the cache: all that they know of a model, of whatever kind.

#include <functional>
#include <string>
#include <string_view>

#include "service/models/config.hpp"

namespace hymet {

namespace builtin {
struct Declaration;
}

/// A running model's way out.
class RunControl {
 public:
  virtual ~RunControl() = default;
  /// True once the run is cancelled or out of time. The model should then throw anything, soon.
  virtual bool must_stop() const = 0;
  /// Adds to what followers see, and to the last words of a failure. Lines may come in pieces.
  virtual void say(std::string_view text) = 0;
};

struct ModelVersion {
  /// Equal only where equal requests give equal results.
  std::string id;
  /// Differs after any change, even one that has been undone.
  std::string trace;

  bool operator==(const ModelVersion&) const = default;
};

/// Its functions are called on many threads at once.
struct Model {
  ModelConfig config;
  std::string_view kind;
  /// Asked at every request, and again after a run.
  std::function<ModelVersion()> version;
  /// From a request in canonical JSON to a result in JSON. It throws Fault::bad_input for a wrong
  /// request, and Fault::unavailable for its own failure, with a cause that does not name it.
  std::function<std::string(std::string_view request, RunControl&)> run;
  /// Null for a user's own model.
  const builtin::Declaration* declaration = nullptr;
};

}  // namespace hymet
