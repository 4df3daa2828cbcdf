#pragma once

// What jobs that run unattended have in common.

#include <exception>
#include <functional>
#include <stop_token>
#include <string>
#include <unordered_set>

#include "core/time.hpp"

namespace hymet {

/// A time that only ever rises, for measuring waits.
Micros steady_now();

/// Sleeps, and returns false as soon as a stop is asked for.
bool rest(const std::stop_token& stop, Micros duration);

/// A failure's cause and remedy, on one line.
std::string in_words(const std::exception& failure);

/// Logs a line unless it was logged within the hour, since a fault that lasts is met at every try.
class Notices {
 public:
  void log(const std::string& line);

 private:
  std::unordered_set<std::size_t> logged_;
  Micros since_ = steady_now();
};

}  // namespace hymet
