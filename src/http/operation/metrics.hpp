#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <tuple>

#include "http/operation/exchange.hpp"

namespace hymet {
struct Store;
}

namespace hymet::http {

/// Counts a server's requests. Labels come from the table of routes and never from a request, so
/// their number is bounded. Safe to share between threads.
class Metrics {
 public:
  void count(const Exchange& exchange);
  /// These counts, the store's state and the process's, in Prometheus's text format.
  std::string text(const Store& store) const;

 private:
  /// The upper ends of the histogram's buckets.
  static constexpr std::array<Micros, 11> bounds{100,       500,        1'000,      5'000,
                                                 25'000,    100'000,    250'000,    1'000'000,
                                                 5'000'000, 30'000'000, 300'000'000};
  struct Tally {
    std::array<std::uint64_t, bounds.size() + 1> by_duration{};
    Micros duration = 0;
    std::uint64_t bytes = 0;
    std::uint64_t cut_off = 0;
    std::uint64_t hits = 0;
    std::uint64_t misses = 0;

    void add(const Tally& other);
    std::uint64_t requests() const;
  };
  /// The route, its method, the status and MUSIC's return code.
  using Labels = std::tuple<std::string_view, std::string_view, Status, int>;
  using Tallies = std::map<Labels, Tally>;

  /// Threads keep to one shard each, and so seldom wait for each other.
  struct alignas(64) Shard {
    mutable std::mutex mutex;
    Tallies tallies;
  };

  void write_requests(std::string& out) const;

  std::array<Shard, 16> shards_;
  Micros started_ = Clock::system().now();
};

}  // namespace hymet::http
