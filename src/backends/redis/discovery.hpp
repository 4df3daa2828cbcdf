#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/redis/server.hpp"

namespace hymet::redis {

/// The servers that answered at one moment.
struct Topology {
  std::shared_ptr<Server> master;  ///< Null if there is none, for the reason in `trouble`.
  std::vector<std::shared_ptr<Server>> replicas;
  std::string trouble;
};

/// Finds the servers. For one thread, which it may keep for long.
class Discovery {
 public:
  explicit Discovery(RedisConfig config);

  Topology survey();

 private:
  void survey_single(Topology& found);
  void survey_sentinels(Topology& found);
  /// Throws Outage if the Sentinel gives no answer.
  RedisAddress ask(Server& sentinel);
  void confirm_master(const RedisAddress& address, Topology& found);
  void confirm_replicas(Topology& found);
  std::shared_ptr<Server> server_at(const RedisAddress& address);

  RedisConfig config_;
  std::vector<std::unique_ptr<Server>> sentinels_;  ///< The last that was right comes first.
  std::vector<std::shared_ptr<Server>> servers_;
  std::shared_ptr<Server> master_;      ///< As of the last survey.
  std::vector<RedisAddress> replicas_;  ///< As a Sentinel last listed them.
};

}  // namespace hymet::redis
