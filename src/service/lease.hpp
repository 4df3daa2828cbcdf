#pragma once

#include <atomic>
#include <string>
#include <string_view>
#include <thread>

#include "service/store.hpp"

namespace hymet {

/// The turn to do a job, which one process of a store has at a time. It passes on when its holder
/// lets go or dies: at once on the same machine, and within a minute on another.
///
/// A holder that stalls for that long may overlap with the next, so the job must be safe to repeat.
class Lease {
 public:
  Lease(Store& store, std::string_view job);
  ~Lease();

  /// Whether this has the turn, taking it if it is free. Cheap while it is held.
  bool hold();

 private:
  bool claim();

  Store& store_;
  std::string key_;
  std::string token_;
  std::atomic<bool> is_held_ = false;
  std::jthread renewal_;
};

}  // namespace hymet
