#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>

namespace hymet::http {

/// An amount that requests draw on and give back, such as turns or bytes. Safe to share.
class Budget {
 public:
  /// Gives its amount back when destroyed.
  class Share {
   public:
    Share(Share&& other) noexcept
        : budget_(std::exchange(other.budget_, nullptr)), amount_(other.amount_) {}
    ~Share() {
      if (budget_ != nullptr) resize(0);
    }

    /// Never waits, so growing may overdraw the budget.
    void resize(std::uint64_t amount) {
      const std::scoped_lock lock(budget_->mutex_);
      budget_->drawn_ += amount - std::exchange(amount_, amount);
      budget_->changed_.notify_all();
    }

   private:
    friend class Budget;
    Share(Budget& budget, std::uint64_t amount) : budget_(&budget), amount_(amount) {
      budget.drawn_ += amount;
    }

    Budget* budget_;
    std::uint64_t amount_;
  };

  explicit Budget(std::uint64_t total) : total_(total) {}

  /// Waits until the amount fits. One larger than the whole budget goes alone.
  Share wait_for(std::uint64_t amount) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return drawn_ == 0 || drawn_ + amount <= total_; });
    return {*this, amount};
  }

  /// Draws any amount, unless the budget is already used up.
  std::optional<Share> try_draw(std::uint64_t amount) {
    const std::scoped_lock lock(mutex_);
    if (drawn_ >= total_) return std::nullopt;
    return Share(*this, amount);
  }

 private:
  const std::uint64_t total_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t drawn_ = 0;
};

}  // namespace hymet::http
