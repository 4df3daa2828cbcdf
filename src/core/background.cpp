#include "core/background.hpp"

#include <fmt/core.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <memory>
#include <utility>

#include "core/terminal.hpp"
#include "core/time_text.hpp"

namespace hymet {

std::thread start_thread(std::function<void()> work) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const auto restore = [](const sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); };
  const std::unique_ptr<sigset_t, decltype(restore)> restorer(&before);
  return std::thread(std::move(work));
}

void log_line(std::string_view line) {
  // Not Clock::system(), which the monitor's thread may outlive.
  const auto since = std::chrono::system_clock::now().time_since_epoch();
  const Time time = Time::instant(std::chrono::floor<std::chrono::microseconds>(since).count());
  std::string entry = format_time(time) + ' ';
  for (const char c : with_controls_shown(line)) {
    entry += c;
    if (c == '\n') entry += "  ";  // so that no name can pass for an entry of its own
  }
  (void)std::fputs((entry + '\n').c_str(), stderr);
}

}  // namespace hymet
