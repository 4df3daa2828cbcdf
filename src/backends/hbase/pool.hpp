#pragma once

#include <THBaseService.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <optional>

#include "backends/hbase/gateway.hpp"

namespace hymet::hbase {

using Client = thrift2::THBaseServiceClient;

/// HBase's own refusal of a call, as opposed to a gateway that cannot be reached.
struct Refusal : Error {
  using Error::Error;
};

/// Connections to the gateways. Calls stay with one gateway until it fails.
class Gateway::Pool {
 public:
  explicit Pool(const ClusterConfig& config);
  ~Pool();

  /// Makes the call on each gateway in turn until one answers. `patience` multiplies the timeout.
  void call(const std::function<void(Client&)>& send, int patience = 1);

 private:
  struct Connection;
  using Steady = std::chrono::steady_clock;

  void call_one(std::size_t gateway, const std::function<void(Client&)>& send, int patience);
  std::unique_ptr<Connection> take_idle(std::size_t gateway);

  HbaseConfig config_;
  std::chrono::milliseconds timeout_;
  std::atomic<std::size_t> preferred_;

  std::mutex mutex_;  // guards the three below
  std::vector<std::unique_ptr<Connection>> idle_;
  /// After a timeout, calls fail at once for a moment, so that those in a queue do not each wait.
  std::optional<Error> silence_;
  Steady::time_point silent_until_;
};

}  // namespace hymet::hbase
