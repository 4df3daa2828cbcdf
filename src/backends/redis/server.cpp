#include "backends/redis/server.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace hymet::redis {
namespace {

constexpr std::size_t most_idle = 32;
constexpr std::chrono::milliseconds shortest_rest{500};
constexpr std::chrono::milliseconds longest_rest{30'000};
/// A failure this soon after a rest is the same trouble again.
constexpr std::chrono::seconds relapse_time{5};

}  // namespace

Server::Server(RedisAddress address, RedisLogin login, int database)
    : address_(std::move(address)), login_(std::move(login)), database_(database) {}

std::string Server::name() const {
  const bool is_ipv6 = address_.host.find(':') != std::string::npos;
  return fmt::format("{}:{}", is_ipv6 ? "[" + address_.host + "]" : address_.host, address_.port);
}

bool Server::is_up() const {
  const std::scoped_lock lock(mutex_);
  return endpoint_.has_value();
}

Response Server::probe(Command command) {
  std::unique_lock lock(mutex_);
  if (now() < rests_until_) throw Outage(rest_cause_);
  const bool was_up = endpoint_.has_value();
  lock.unlock();
  try {
    if (!was_up) return bring_up(command);
    Deadline deadline;
    return call_pooled(command, deadline);
  } catch (const Outage&) {
    lock.lock();
    endpoint_.reset();
    idle_.clear();
    throw;
  }
}

Response Server::call(Command command, Deadline& deadline, std::string* value) {
  try {
    return call_pooled(command, deadline, value);
  } catch (const Outage& outage) {
    const std::scoped_lock lock(mutex_);
    if (endpoint_) {
      const bool is_relapse = now() < rests_until_ + relapse_time;
      rest_ = std::clamp(is_relapse ? 2 * rest_ : shortest_rest, shortest_rest, longest_rest);
      rests_until_ = now() + rest_;
      rest_cause_ = outage.what();
    }
    endpoint_.reset();
    idle_.clear();
    throw;
  }
}

Connection Server::connect(Deadline& deadline) const {
  std::unique_lock lock(mutex_);
  if (!endpoint_) throw Outage("it is down");
  const Endpoint endpoint = *endpoint_;
  lock.unlock();
  return connect_to(endpoint, deadline);
}

Connection Server::connect_to(const Endpoint& endpoint, Deadline& deadline) const {
  Connection connection(endpoint, deadline);
  if (!login_.user.empty()) {
    connection.call({"AUTH", login_.user, login_.password}, deadline);
  } else if (!login_.password.empty()) {
    connection.call({"AUTH", login_.password}, deadline);
  }
  if (database_ != 0) connection.call({"SELECT", std::to_string(database_)}, deadline);
  return connection;
}

Response Server::bring_up(Command command) {
  const std::vector<Endpoint> endpoints = look_up(address_);
  for (auto endpoint = endpoints.begin();; ++endpoint) {
    try {
      Deadline deadline;
      Connection connection = connect_to(*endpoint, deadline);
      Response response = connection.call(command, deadline);
      const std::scoped_lock lock(mutex_);
      endpoint_ = *endpoint;
      idle_.push_back(std::move(connection));
      return response;
    } catch (const Refusal&) {
      throw;
    } catch (const Outage&) {
      if (endpoint + 1 == endpoints.end()) throw;
    }
  }
}

std::optional<Connection> Server::take_idle() {
  const std::scoped_lock lock(mutex_);
  while (!idle_.empty()) {
    Connection connection = std::move(idle_.back());
    idle_.pop_back();
    if (!connection.is_closed()) return connection;
  }
  return std::nullopt;
}

Response Server::call_pooled(Command command, Deadline& deadline, std::string* value) {
  std::optional<Connection> connection = take_idle();
  if (!connection) connection = connect(deadline);
  Response response = connection->call(command, deadline, value);
  const std::scoped_lock lock(mutex_);
  if (endpoint_ && idle_.size() < most_idle) idle_.push_back(std::move(*connection));
  return response;
}

}  // namespace hymet::redis
