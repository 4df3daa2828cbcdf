#pragma once

#include <functional>
#include <string_view>
#include <thread>

namespace hymet::redis {

/// Starts a thread that takes no signals, which are left to the threads that expect them.
std::thread start_thread(std::function<void()> work);

/// Writes the time and a line to standard error.
void log(std::string_view line);

}  // namespace hymet::redis
