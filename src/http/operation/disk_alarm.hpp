#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>

#include "core/time.hpp"
#include "http/message.hpp"

namespace hymet::http {

/// Whether the store's disk is full, for /healthz. A write that does not fit leaves nothing behind,
/// so the free bytes alone could look well while every write is refused.
class DiskAlarm {
 public:
  explicit DiskAlarm(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Runs a write, and notes whether there was room for it.
  Response attend(const std::function<Response()>& write);

  /// Throws Fault::unavailable if the disk is full, or if the last write found no room. The latter
  /// ends when room is freed, and after a minute, since a failing node may be sent no more writes.
  void check() const;

 private:
  std::filesystem::path folder_;
  std::atomic<Micros> rings_until_ = 0;
  std::atomic<std::uint64_t> free_then_ = 0;
};

}  // namespace hymet::http
