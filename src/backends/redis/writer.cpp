#include "backends/redis/writer.hpp"

#include <fmt/core.h>

#include <utility>

#include "core/background.hpp"
#include "core/checksum.hpp"

namespace hymet::redis {
namespace {

constexpr std::size_t most_queued_bytes = 64U << 20;
constexpr std::chrono::seconds drain_time{1};
/// Keeps a master that fails every write from causing a survey for each.
constexpr std::chrono::milliseconds pause_after_failure{200};

/// With an allowance for the rest, so that tiny entries are bounded too.
std::size_t bytes_of(const Writer::Write& write) {
  return write.entry->head.size() + write.entry->body.size() + 1024;
}

}  // namespace

std::string redis_key(const CacheKey& key) { return "hymet:" + to_hex(key.bytes()); }

Writer::Writer(std::shared_ptr<Monitor> monitor)
    : monitor_(std::move(monitor)), thread_(start_thread([this] { run(); })) {}

Writer::~Writer() {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, drain_time, [&] { return queue_.empty(); });
  is_stopped_ = true;
  changed_.notify_all();
  lock.unlock();
  monitor_->stop();
  thread_.join();
}

void Writer::add(Write write) {
  const std::size_t bytes = bytes_of(write);
  const std::scoped_lock lock(mutex_);
  if (!queue_.empty() && queued_bytes_ + bytes > most_queued_bytes) return;
  queue_.push_back(std::move(write));
  queued_bytes_ += bytes;
  changed_.notify_all();
}

void Writer::run() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return is_stopped_ || !queue_.empty(); });
    if (is_stopped_) return;
    const Write& write = queue_.front();
    lock.unlock();
    const bool is_sent = send(write);
    lock.lock();
    queued_bytes_ = is_sent ? queued_bytes_ - bytes_of(write) : 0;
    queue_.erase(queue_.begin(), is_sent ? queue_.begin() + 1 : queue_.end());
    changed_.notify_all();
    if (!is_sent) changed_.wait_for(lock, pause_after_failure, [&] { return is_stopped_; });
  }
}

bool Writer::send(const Write& write) {
  try {
    // Sentinel disconnects the clients of a server that it demotes, so every reconnection asks.
    if (!connection_ || connection_->is_closed() || master_ != monitor_->topology()->master) {
      connection_.reset();
      master_ = monitor_->rediscover();
      if (!master_) return false;
    }
    set(write);
    return true;
  } catch (const Refusal& refusal) {
    if (!std::exchange(is_refused_, true)) {
      log_line(fmt::format("Redis refuses writes ({}: {})", master_->name(), refusal.what()));
    }
  } catch (const std::exception&) {
    monitor_->hurry();  // It will say so if the master has gone.
  }
  connection_.reset();
  return false;
}

void Writer::set(const Write& write) {
  const auto left = std::chrono::floor<std::chrono::milliseconds>(write.expires - now()).count();
  if (left <= 0) return;
  const std::string value = serialize(write.key, *write.entry);
  Deadline deadline;
  if (!connection_) connection_ = master_->connect(deadline);
  connection_->call({"SET", redis_key(write.key), value, "PX", std::to_string(left)}, deadline);
  if (std::exchange(is_refused_, false)) log_line("Redis takes writes again");
}

}  // namespace hymet::redis
