#pragma once

#include <cstdint>
#include <string_view>

namespace hymet {

/// Hears how long work is going; by itself it shows nothing. Any thread may call advance().
class Progress {
 public:
  virtual ~Progress() = default;
  /// Starts a stage of `total` steps, such as bytes or rows; 0 means that the total is unknown.
  virtual void begin(std::string_view /*stage*/, std::uint64_t /*total*/) {}
  virtual void advance(std::uint64_t /*steps*/) {}

  static Progress& silent() {
    static Progress progress;
    return progress;
  }
};

}  // namespace hymet
