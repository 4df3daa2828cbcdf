#include "service/standing_job.hpp"

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "core/background.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace hymet {

Micros steady_now() {
  using namespace std::chrono;
  return duration_cast<microseconds>(steady_clock::now().time_since_epoch()).count();
}

bool rest(const std::stop_token& stop, Micros duration) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  return !std::condition_variable_any().wait_for(lock, stop, std::chrono::microseconds(duration),
                                                 [&] { return stop.stop_requested(); });
}

std::string in_words(const std::exception& failure) {
  const auto* error = dynamic_cast<const Error*>(&failure);
  const std::string cause = failure.what();
  return error != nullptr && !error->remedy().empty() ? cause + ". " + error->remedy() : cause;
}

void Notices::log(const std::string& line) {
  constexpr std::size_t most_remembered = 100'000;
  if (logged_.size() == most_remembered || steady_now() - since_ > micros_per_hour) *this = {};
  if (!logged_.insert(std::hash<std::string>{}(line)).second) return;
  std::string safe;
  add_line(safe, line);
  log_line(trimmed(safe));
}

}  // namespace hymet
