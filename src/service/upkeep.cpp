#include "service/upkeep.hpp"

#include <fmt/core.h>

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "core/background.hpp"

namespace hymet {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

/// Returns how long to rest afterwards.
steady_clock::duration tidy(Table& table) {
  try {
    const auto began = steady_clock::now();
    return table.tidy() ? 3 * (steady_clock::now() - began) : 1s;
  } catch (const std::exception& failure) {
    log_line(fmt::format("cannot tidy the tables: {}", failure.what()));
    return 10min;
  }
}

}  // namespace

std::jthread start_upkeep(Store& store) {
  return std::jthread([&store](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any alarm;
    const auto is_stopped = [&] { return stop.stop_requested(); };
    while (!alarm.wait_for(lock, stop, tidy(*store.table), is_stopped)) {
    }
  });
}

}  // namespace hymet
