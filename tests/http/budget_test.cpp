#include "http/budget.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>
#include <vector>

namespace hymet::http {
namespace {

TEST(Budget, WaitersNeverHoldMoreThanTheTotal) {
  Budget budget(5);
  std::atomic<std::uint64_t> held = 0;
  std::vector<std::jthread> threads;
  for (const std::uint64_t amount : {1, 2, 2, 3, 4, 5}) {
    threads.emplace_back([&, amount] {
      for (int round = 0; round < 200; ++round) {
        const Budget::Share share = budget.wait_for(amount);
        EXPECT_LE(held += amount, 5U);
        std::this_thread::yield();
        held -= amount;
      }
    });
  }
}

TEST(Budget, AnAmountOverTheTotalGoesAlone) {
  Budget budget(5);
  Budget::Share share = budget.wait_for(9);
  EXPECT_FALSE(budget.try_draw(1));
  share.resize(4);
  EXPECT_TRUE(budget.try_draw(1));
}

}  // namespace
}  // namespace hymet::http
