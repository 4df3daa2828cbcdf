#pragma once

#include <functional>
#include <string_view>

#include "core/stamp.hpp"

namespace hymet {

/// One space of a catalogue at one commit, as a backup holds it.
class SpaceCopy {
 public:
  virtual ~SpaceCopy() = default;
  virtual const Stamp& stamp() const = 0;
  /// Visits every key in order, as often as it is called. The views last for one visit.
  virtual void read(
      const std::function<void(std::string_view key, std::string_view value)>& visit) const = 0;
};

}  // namespace hymet
