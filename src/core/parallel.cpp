#include "core/parallel.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "core/background.hpp"

namespace hymet {
namespace {

/// Empty if there are too many to tell.
cpu_set_t allowed_processors() {
  cpu_set_t allowed{};
  sched_getaffinity(getpid(), sizeof allowed, &allowed);
  return allowed;
}

class Job {
 public:
  Job(std::size_t count, const std::function<void(std::size_t)>& work)
      : count_(count), work_(work), failed_index_(count) {}

  void drain() {
    for (std::size_t index = next_++; index < count_; index = next_++) {
      try {
        work_(index);
      } catch (...) {
        next_ = count_;
        const std::scoped_lock lock(failure_mutex_);
        if (index > failed_index_) continue;
        failed_index_ = index;
        failure_ = std::current_exception();
      }
    }
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  std::size_t helpers = 0;  ///< Guarded by the pool's mutex.

 private:
  std::size_t count_;
  const std::function<void(std::size_t)>& work_;
  std::atomic<std::size_t> next_ = 0;
  std::mutex failure_mutex_;  // guards the two below
  std::exception_ptr failure_;
  std::size_t failed_index_;
};

/// Threads that help whoever has a job. A caller works on its own, so it never waits for a turn.
class Pool {
 public:
  Pool() {
    for (std::size_t i = 1; i < worker_count(); ++i)
      threads_.push_back(start_thread([this] { help(); }));
  }

  ~Pool() {
    stop_.request_stop();
    for (std::thread& thread : threads_) thread.join();
  }

  void run(Job& job) {
    std::unique_lock lock(mutex_);
    open_.push_back(&job);
    steer_away_from(sched_getcpu());
    lock.unlock();
    opened_.notify_all();
    job.drain();
    lock.lock();
    std::erase(open_, &job);
    left_.wait(lock, [&] { return job.helpers == 0; });
  }

 private:
  /// Linux takes an idle virtual processor for a busy one, and would wake a helper on the caller's,
  /// where it waits for longer than a quick query lasts.
  void steer_away_from(int processor) {
    if (processor < 0 || std::exchange(avoided_, processor) == processor) return;
    cpu_set_t others = allowed_processors();
    CPU_CLR(processor, &others);
    for (std::thread& thread : threads_) {
      pthread_setaffinity_np(thread.native_handle(), sizeof others, &others);
    }
  }

  void help() {
    std::unique_lock lock(mutex_);
    while (opened_.wait(lock, stop_.get_token(), [this] { return !open_.empty(); })) {
      Job& job = *open_.back();
      ++job.helpers;
      lock.unlock();
      job.drain();
      lock.lock();
      std::erase(open_, &job);
      if (--job.helpers == 0) left_.notify_all();
    }
  }

  std::mutex mutex_;  // guards the two below
  int avoided_ = -1;
  std::vector<Job*> open_;
  std::condition_variable_any opened_;
  std::condition_variable left_;
  std::stop_source stop_;
  std::vector<std::thread> threads_;
};

}  // namespace

std::size_t worker_count() {
  // Each worker holds buffers, so the count is capped to keep the heap bounded on any machine.
  constexpr int most = 8;
  static const int count = [] {
    const cpu_set_t allowed = allowed_processors();
    return CPU_COUNT(&allowed) == 0 ? most : std::min(CPU_COUNT(&allowed), int{most});
  }();
  return static_cast<std::size_t>(count);
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work) {
  if (count == 0) return;
  if (count == 1) return work(0);
  static Pool pool;
  Job job(count, work);
  pool.run(job);
  job.rethrow();
}

}  // namespace hymet
