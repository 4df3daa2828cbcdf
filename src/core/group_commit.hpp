#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

namespace hymet {

/// Lets threads share a slow step, such as a sync. One caller at a time does the step for every
/// job that is waiting, while the next group gathers behind it.
template <class Job>
class GroupCommit {
 public:
  /// Returns once some caller's `commit(std::span<Job* const>)` has dealt with `job`. If that
  /// throws, every job of its group throws the same.
  template <class Commit>
  void run(Job& job, Commit commit) {
    Waiter waiter;
    std::unique_lock lock(mutex_);
    jobs_.push_back(&job);
    waiters_.push_back(&waiter);
    waiter.turn.wait(lock, [&] { return waiter.done || !busy_; });
    if (!waiter.done) {
      busy_ = true;
      const std::vector<Job*> jobs = std::exchange(jobs_, {});
      const std::vector<Waiter*> group = std::exchange(waiters_, {});
      lock.unlock();
      std::exception_ptr failure;
      try {
        commit(std::span<Job* const>(jobs));
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      busy_ = false;
      for (Waiter* member : group) {
        member->failure = failure;
        member->done = true;
        member->turn.notify_one();
      }
      if (!waiters_.empty()) waiters_.front()->turn.notify_one();
    }
    if (waiter.failure) std::rethrow_exception(waiter.failure);
  }

 private:
  struct Waiter {
    std::condition_variable turn;
    std::exception_ptr failure;
    bool done = false;
  };

  std::mutex mutex_;  // guards the three below, and every Waiter that is queued
  std::vector<Job*> jobs_;
  std::vector<Waiter*> waiters_;
  bool busy_ = false;
};

}  // namespace hymet
