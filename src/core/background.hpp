#pragma once

#include <functional>
#include <string_view>
#include <thread>

namespace hymet {

/// Starts a thread that takes no signals, which are left to the threads that expect them.
std::thread start_thread(std::function<void()> work);

/// Writes the time and a line to standard error.
void log_line(std::string_view line);

}  // namespace hymet
