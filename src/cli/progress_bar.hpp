#pragma once

#include <chrono>
#include <mutex>
#include <string>

#include "core/progress.hpp"

namespace hymet::cli {

/// One line on standard error, redrawn ten times a second and wiped at the end. Work that ends
/// before the first redraw shows nothing.
class ProgressBar final : public Progress {
 public:
  ~ProgressBar() override;
  void begin(std::string_view stage, std::uint64_t total) override;
  void advance(std::uint64_t steps) override;

 private:
  std::mutex mutex_;
  std::string stage_;
  std::uint64_t total_ = 0;
  std::uint64_t done_ = 0;
  std::chrono::steady_clock::time_point last_drawn_ = std::chrono::steady_clock::now();
  bool visible_ = false;
};

}  // namespace hymet::cli
