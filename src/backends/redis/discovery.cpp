#include "backends/redis/discovery.hpp"

#include <fmt/core.h>
#include <hiredis/hiredis.h>

#include <algorithm>
#include <span>
#include <utility>

#include "core/text.hpp"

namespace hymet::redis {
namespace {

using Texts = std::vector<std::string_view>;

RedisAddress address_of(std::string_view host, std::string_view port) {
  return {std::string(host), static_cast<int>(parse_count(port).value_or(0))};
}

/// From a list in which names and values alternate.
std::string_view field(const Texts& texts, std::string_view name) {
  for (std::size_t i = 0; i + 1 < texts.size(); i += 2) {
    if (texts[i] == name) return texts[i + 1];
  }
  return {};
}

std::string blame(const Server& server, const Outage& outage) {
  return fmt::format("{}: {}", server.name(), outage.what());
}

}  // namespace

Discovery::Discovery(RedisConfig config) : config_(std::move(config)) {
  for (const RedisAddress& address : config_.sentinels) {
    sentinels_.push_back(std::make_unique<Server>(address, config_.sentinel_login, 0));
  }
}

Topology Discovery::survey() {
  Topology found;
  if (sentinels_.empty()) {
    survey_single(found);
  } else {
    survey_sentinels(found);
    confirm_replicas(found);
  }
  master_ = found.master;
  return found;
}

void Discovery::survey_single(Topology& found) {
  const std::shared_ptr<Server> server = server_at(config_.server);
  try {
    // PING would pass on a server that does not let this user read.
    server->probe({"GET", "hymet:probe"});
    found.master = server;
  } catch (const Outage& outage) {
    found.trouble = blame(*server, outage);
  }
}

// A master that was replaced while it was down comes back claiming the role, and keeps it for some
// seconds. So a Sentinel must name the master, and the master must agree.
void Discovery::survey_sentinels(Topology& found) {
  std::vector<RedisAddress> named;
  for (auto sentinel = sentinels_.begin(); sentinel != sentinels_.end(); ++sentinel) {
    try {
      const RedisAddress address = ask(**sentinel);
      if (std::ranges::find(named, address) != named.end()) continue;
      named.push_back(address);
      confirm_master(address, found);
      if (!found.master) continue;
      std::rotate(sentinels_.begin(), sentinel, sentinel + 1);
      // An old master's connections go with it.
      if (master_ != found.master) std::erase(servers_, master_);
      return;
    } catch (const Outage& outage) {
      if (named.empty()) found.trouble = "Sentinel " + blame(**sentinel, outage);
    }
  }
  // With no Sentinel to ask, a master that has never failed since it was named stays in use.
  if (named.empty() && master_ && master_->is_up()) confirm_master(master_->address(), found);
}

RedisAddress Discovery::ask(Server& sentinel) {
  const Response master = sentinel.probe({"SENTINEL", "get-master-addr-by-name", config_.master});
  const Texts address = texts_of(*master);
  if (address.size() != 2) throw Outage("it knows no master named " + in_quotes(config_.master));

  const Response replicas = sentinel.probe({"SENTINEL", "replicas", config_.master});
  replicas_.clear();
  for (const redisReply* replica : std::span(replicas->element, replicas->elements)) {
    const Texts fields = texts_of(*replica);
    if (field(fields, "flags").find("s_down") != std::string_view::npos) continue;
    replicas_.push_back(address_of(field(fields, "ip"), field(fields, "port")));
  }
  return address_of(address[0], address[1]);
}

void Discovery::confirm_master(const RedisAddress& address, Topology& found) {
  const std::shared_ptr<Server> server = server_at(address);
  try {
    const Response response = server->probe({"ROLE"});
    const Texts role = texts_of(*response);
    if (role.empty() || role[0] != "master") throw Outage("it is not the master");
    found.master = server;
  } catch (const Outage& outage) {
    found.trouble = blame(*server, outage);
  }
}

void Discovery::confirm_replicas(Topology& found) {
  for (const RedisAddress& address : replicas_) {
    const std::shared_ptr<Server> server = server_at(address);
    try {
      const Response response = server->probe({"ROLE"});
      const Texts role = texts_of(*response);
      // One that is cut off has nothing wrong, only nothing new: it beats having no server at all.
      if (role.size() >= 4 && role[0] == "slave" && (role[3] == "connected" || !found.master)) {
        found.replicas.push_back(server);
      }
    } catch (const Outage&) {
      continue;
    }
  }
}

std::shared_ptr<Server> Discovery::server_at(const RedisAddress& address) {
  const auto known = std::ranges::find(servers_, address, &Server::address);
  if (known != servers_.end()) return *known;
  return servers_.emplace_back(std::make_shared<Server>(address, config_.login, config_.database));
}

}  // namespace hymet::redis
