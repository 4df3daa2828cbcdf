#include "backends/redis/monitor.hpp"

#include <fmt/core.h>

#include <utility>

#include "core/background.hpp"

namespace hymet::redis {
namespace {

constexpr std::chrono::seconds survey_interval{1};

/// What is worth logging, if anything. `before` is null at the first survey.
std::string news(const Topology* before, const Topology& after) {
  if (!after.master) {
    if (before != nullptr && !before->master) return {};
    return fmt::format("Redis is unavailable, so nothing is stored in it ({})", after.trouble);
  }
  if (before == nullptr) return {};
  if (!before->master) return fmt::format("Redis is back, at {}", after.master->name());
  if (before->master->address() == after.master->address()) return {};
  return fmt::format("Redis has a new master, at {}", after.master->name());
}

}  // namespace

std::shared_ptr<Monitor> Monitor::start(const RedisConfig& config) {
  auto monitor = std::make_shared<Monitor>();
  start_thread([monitor, config] { monitor->run(config); }).detach();
  return monitor;
}

void Monitor::stop() {
  const std::scoped_lock lock(mutex_);
  is_stopped_ = true;
  changed_.notify_all();
}

std::shared_ptr<const Topology> Monitor::topology() {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, started_ + Deadline::grace / 2, [&] { return finished_ > 0; });
  return topology_;
}

void Monitor::hurry() {
  const std::scoped_lock lock(mutex_);
  wanted_ = begun_ + 1;
  changed_.notify_all();
}

std::shared_ptr<Server> Monitor::rediscover() {
  std::unique_lock lock(mutex_);
  const std::uint64_t mine = wanted_ = begun_ + 1;
  changed_.notify_all();
  changed_.wait(lock, [&] { return is_stopped_ || finished_ >= mine; });
  return is_stopped_ ? nullptr : topology_->master;
}

void Monitor::run(const RedisConfig& config) {
  Discovery discovery(config);
  std::unique_lock lock(mutex_);
  while (!is_stopped_) {
    ++begun_;
    lock.unlock();
    try {
      publish(discovery.survey());
    } catch (const std::exception& error) {
      publish({.trouble = error.what()});
    }
    lock.lock();
    changed_.wait_for(lock, survey_interval, [&] { return is_stopped_ || wanted_ > begun_; });
  }
}

void Monitor::publish(Topology found) {
  std::unique_lock lock(mutex_);
  if (is_stopped_) return;
  const std::string line = news(finished_ == 0 ? nullptr : topology_.get(), found);
  topology_ = std::make_shared<Topology>(std::move(found));
  // Requests must not wait for a slow standard error.
  lock.unlock();
  if (!line.empty()) log_line(line);
  lock.lock();
  ++finished_;
  changed_.notify_all();
}

}  // namespace hymet::redis
