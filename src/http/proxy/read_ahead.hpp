#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "core/stream.hpp"
#include "core/time.hpp"

namespace hymet::http {

/// A stream whose start can be looked at before it is read.
class ReadAhead final : public Stream {
 public:
  static constexpr std::size_t most_bytes = 1 << 20;

  /// Reads until the source ends, more than most_bytes have come, or `wait` has passed.
  explicit ReadAhead(std::unique_ptr<Stream> source, std::optional<Micros> wait = {})
      : rest_(std::move(source)) {
    const auto now = std::chrono::steady_clock::now;
    for (const auto began = now(); rest_ && start_.size() <= most_bytes;) {
      if (wait && now() - began > std::chrono::microseconds(*wait)) break;
      if (!rest_->read(start_)) rest_.reset();
    }
  }

  const std::string& start() const { return start_; }
  bool is_whole() const { return !rest_; }

  bool read(std::string& out) override {
    if (rest_ && start_.empty()) return rest_->read(out);
    out += std::exchange(start_, {});
    return rest_ != nullptr;
  }

 private:
  std::string start_;
  std::unique_ptr<Stream> rest_;
};

}  // namespace hymet::http
