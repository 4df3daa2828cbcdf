#include "cli/progress_bar.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

namespace hymet::cli {

ProgressBar::~ProgressBar() {
  if (visible_) std::fputs("\r\033[K", stderr);
}

void ProgressBar::begin(std::string_view stage, std::uint64_t total) {
  const std::scoped_lock lock(mutex_);
  stage_ = stage;
  total_ = total;
  done_ = 0;
}

void ProgressBar::advance(std::uint64_t steps) {
  const std::scoped_lock lock(mutex_);
  done_ += steps;
  const auto now = std::chrono::steady_clock::now();
  if (now - last_drawn_ < std::chrono::milliseconds(100)) return;
  last_drawn_ = now;
  visible_ = true;
  if (total_ == 0) return fmt::print(stderr, "\r{} {}\033[K", stage_, done_);
  constexpr std::uint64_t width = 30;
  const std::uint64_t percent = std::min<std::uint64_t>(100, done_ * 100 / total_);
  fmt::print(stderr, "\r{} [{:<{}}] {:3}%\033[K", stage_, std::string(percent * width / 100, '#'),
             width, percent);
}

}  // namespace hymet::cli
