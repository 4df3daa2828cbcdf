#include "core/time.hpp"

#include <chrono>

namespace hymet {

const Clock& Clock::system() {
  struct SystemClock final : Clock {
    Micros now() const override {
      const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
      return std::chrono::duration_cast<std::chrono::microseconds>(since_epoch).count();
    }
  };
  static const SystemClock clock;
  return clock;
}

}  // namespace hymet
