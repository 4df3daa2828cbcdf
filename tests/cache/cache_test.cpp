#include "cache/cache.hpp"

#include <latch>
#include <map>
#include <set>

#include "support/back_ends.hpp"

namespace hymet {
namespace {

using How = Served::How;

constexpr Micros minute = micros_per_minute;

CacheKey key_of(std::int64_t number) { return KeyBuilder().add(number).finish(); }

/// A body that comes a kilobyte at a time.
Computed computed(std::string body) {
  auto stream = make_stream([body = std::move(body), at = 0UL](std::string& out) mutable {
    out += body.substr(at, 1000);
    return (at += 1000) < body.size();
  });
  return {"head", std::move(stream)};
}

std::string body_of(Served served) {
  if (served.entry) return served.entry->body;
  std::string body;
  while (served.streamed.body->read(body)) {
  }
  return body;
}

/// Keeps everything for ever, as a Redis that was restored from a snapshot might.
struct Hoard final : SharedCache {
  explicit Hoard(std::map<std::string, std::string>& kept) : held(kept) {}
  std::string_view name() const override { return "hoard"; }
  std::optional<std::string> get(const CacheKey& key) override {
    const auto found = held.find(std::string(key.bytes()));
    return found != held.end() ? std::optional(found->second) : std::nullopt;
  }
  void put(const CacheKey& key, std::shared_ptr<const Entry> entry, Micros /*lifetime*/) override {
    held[std::string(key.bytes())] = serialize(key, *entry);
  }
  std::map<std::string, std::string>& held;
};

class Caching : public ::testing::Test {
 protected:
  static constexpr CacheConfig config{.bytes = 1'000'000, .entry_bytes = 100'000};

  Served get(std::int64_t key, const std::string& body, Policy policy = {minute}) {
    return cache.get({key_of(key), policy, [&] { return computed(body); }});
  }
  Served get_elsewhere(std::int64_t key, Policy policy = {minute}) {
    other.emplace(config, clock, std::make_unique<Hoard>(shared), nullptr);
    return other->get({key_of(key), policy, [] { return computed("afresh"); }});
  }

  testing::ManualClock clock;
  std::map<std::string, std::string> shared;
  Cache cache{config, clock, std::make_unique<Hoard>(shared), nullptr};
  std::optional<Cache> other;
};

TEST_F(Caching, EntriesLapseAtDifferentTimesAndNeverAfterTheirAge) {
  for (int key = 0; key < 200; ++key) get(key, "old");
  std::set<int> survivors;
  for (int second = 1; second <= 60; ++second) {
    clock.time += micros_per_second;
    int alive = 0;
    for (int key = 0; key < 200; ++key) alive += cache.find(key_of(key), {minute}) ? 1 : 0;
    EXPECT_TRUE(second >= 48 || alive == 200) << second;
    EXPECT_TRUE(second < 60 || alive == 0);
    survivors.insert(alive);
  }
  EXPECT_GT(survivors.size(), 8);
}

TEST_F(Caching, AgeCountsFromBeforeTheComputing) {
  cache.get({key_of(1), {minute}, [&] {
               clock.time += 40 * micros_per_second;
               return computed("slow");
             }});
  EXPECT_EQ(get(1, "new").age, 40 * micros_per_second);
  clock.time += 20 * micros_per_second;
  EXPECT_EQ(body_of(get(1, "new")), "new");
}

TEST_F(Caching, ASharedEntryIsUsedOnlyIfItIsWholeItsOwnAndYoungEnough) {
  get(1, "one");
  get(2, "two");
  EXPECT_EQ(get_elsewhere(1).tier, "hoard");
  clock.time += 10 * micros_per_second;
  const auto kept = shared;
  const auto expect_miss = [&](Policy policy) {
    EXPECT_EQ(body_of(get_elsewhere(1, policy)), "afresh");
    shared = kept;
  };
  expect_miss({5 * micros_per_second});
  shared[std::string(key_of(1).bytes())] = shared[std::string(key_of(2).bytes())];
  expect_miss({minute});
  for (std::size_t at = 0; at < kept.begin()->second.size(); ++at) {
    shared[std::string(key_of(1).bytes())][at] ^= 1;
    expect_miss({minute});
  }
  clock.time -= minute;
  expect_miss({minute});
}

TEST_F(Caching, EmptyAnswersAreKeptBrieflyAndNotShared) {
  get(1, "");
  EXPECT_EQ(get(1, "rows").how, How::hit);
  EXPECT_TRUE(shared.empty());
  clock.time += 10 * micros_per_second;
  EXPECT_EQ(body_of(get(1, "rows")), "rows");
}

TEST_F(Caching, AFloodPushesOutNothingThatIsInUse) {
  const std::string useful(5000, 'u');
  for (int key = 0; key < 100; ++key) get(key, useful);
  for (int key = 100; key < 20'000; ++key) get(key, "");
  for (int key = 0; key < 100; ++key) EXPECT_EQ(get(key, useful).tier, "memory");
  for (int key = 20'000; key < 22'000; ++key) get(key, useful);
  for (int key = 0; key < 100; ++key) EXPECT_EQ(get(key, useful).tier, "memory");
}

TEST(Memory, StaysWithinItsBytes) {
  MemoryTier tier(100'000);
  for (int turn = 0; turn < 5000; ++turn) {
    const CacheKey key = key_of(turn * 7 % 131);
    Entry entry{.made = turn, .body = std::string(turn * 997 % 30'000, 'x')};
    entry.is_empty = turn % 5 == 0;
    const bool kept = tier.put(key, std::make_shared<Entry>(std::move(entry)));
    ASSERT_LE(tier.bytes(), 100'000);
    if (turn % 3 == 0) {
      ASSERT_EQ(tier.find(key) != nullptr, kept);
    }
  }
}

TEST_F(Caching, AnAnswerThatIsTooLargeStreamsWhole) {
  std::string large;
  for (int i = 0; large.size() < 350'000; ++i) large += std::to_string(i);
  for (const std::size_t size : {100'001UL, 350'000UL}) {
    Served served = get(1, large.substr(0, size));
    EXPECT_EQ(served.status(), "hymet; fwd=miss");
    EXPECT_TRUE(body_of(std::move(served)) == large.substr(0, size));
  }
}

TEST_F(Caching, AnswersThatSlowClientsHoldCountTowardsItsMemory) {
  std::vector<Served> held;
  for (int key = 0; key < 40; ++key) held.push_back(get(key, std::string(90'000, 'x')));
  EXPECT_EQ(held.back().entry, nullptr);
  held.clear();
  EXPECT_NE(get(99, std::string(90'000, 'x')).entry, nullptr);
}

TEST_F(Caching, CallersThatMissTogetherComputeOnce) {
  constexpr int callers = 8;
  std::latch started(callers);
  std::atomic<int> runs = 0;
  testing::on_threads(callers, [&] {
    started.count_down();
    const auto compute = [&] {
      started.wait();
      ++runs;
      return computed("once");
    };
    EXPECT_EQ(body_of(cache.get({key_of(1), {minute}, compute})), "once");
  });
  EXPECT_EQ(runs, 1);
}

TEST_F(Caching, ACallerDoesNotJoinAComputationThatBeganTooLongAgo) {
  cache.get({key_of(1), {minute}, [&] {
               clock.time += minute;
               EXPECT_EQ(body_of(get(1, "new")), "new");
               return computed("old");
             }});
  EXPECT_EQ(body_of(get(1, "newer")), "new");
}

TEST_F(Caching, AFailureIsNotKept) {
  const auto fail = [] {
    return Computed{"head", make_stream([](std::string& out) -> bool {
                      out += "half";
                      throw Error(Fault::unavailable, "down");
                    })};
  };
  EXPECT_THAT([&] { cache.get({key_of(1), {minute}, fail}); },
              testing::fails_as(Fault::unavailable));
  EXPECT_EQ(body_of(get(1, "up")), "up");
}

TEST_F(Caching, ARefreshReplacesTheEntry) {
  get(1, "old");
  EXPECT_EQ(get(1, "new", {.max_age = minute, .refresh = true}).status(),
            "hymet; fwd=request; stored");
  EXPECT_EQ(body_of(get(1, "newer")), "new");
}

}  // namespace
}  // namespace hymet
