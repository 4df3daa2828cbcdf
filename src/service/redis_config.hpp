#pragma once

#include <string>
#include <vector>

namespace hymet {

struct RedisAddress {
  std::string host;
  int port = 0;

  bool operator==(const RedisAddress&) const = default;
};

/// With no password, nothing is sent. With no user, Redis takes `default`.
struct RedisLogin {
  std::string user;
  std::string password;
};

/// One `server`, or else the `sentinels` that know the servers as `master`.
struct RedisConfig {
  RedisAddress server;
  std::vector<RedisAddress> sentinels;
  std::string master;
  RedisLogin login;
  RedisLogin sentinel_login;
  int database = 0;
};

}  // namespace hymet
