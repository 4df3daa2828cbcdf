#include "backends/hbase/pool.hpp"

#include <fmt/format.h>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TBufferTransports.h>
#include <thrift/transport/TSocket.h>
#include <unistd.h>

#include <algorithm>

#include "core/text.hpp"
#include "net/url.hpp"

namespace hymet::hbase {
namespace {

using namespace apache::thrift;
using namespace std::chrono_literals;
using transport::TTransportException;

/// A gateway drops a connection that has been idle for a minute.
constexpr auto most_idle = 45s;

std::shared_ptr<protocol::TProtocol> open_protocol(
    const HbaseConfig& config, const std::shared_ptr<transport::TSocket>& socket) {
  constexpr int largest = std::numeric_limits<int>::max();
  constexpr std::uint32_t buffer_bytes = 64 << 10;
  const auto sizes = std::make_shared<TConfiguration>(largest, largest);
  std::shared_ptr<transport::TBufferBase> bytes;
  if (config.framed) {
    bytes = std::make_shared<transport::TFramedTransport>(socket, sizes);
  } else {
    bytes = std::make_shared<transport::TBufferedTransport>(socket, buffer_bytes, sizes);
  }
  if (config.compact)
    return std::make_shared<protocol::TCompactProtocolT<transport::TBufferBase>>(bytes);
  return std::make_shared<protocol::TBinaryProtocolT<transport::TBufferBase>>(bytes);
}

std::shared_ptr<transport::TSocket> socket_for(std::string_view address) {
  const Authority authority = split_authority(address);
  return std::make_shared<transport::TSocket>(
      std::string(authority.host), static_cast<int>(parse_count(authority.port).value_or(0)));
}

/// Java's messages go on with a trace of calls.
std::string_view first_line(std::string_view message) {
  constexpr std::size_t longest = 400;
  return message.substr(0, std::min(message.find('\n'), longest));
}

}  // namespace

struct Gateway::Pool::Connection {
  Connection(const HbaseConfig& config, std::size_t its_gateway)
      : gateway(its_gateway),
        socket(socket_for(config.gateways[gateway])),
        client(open_protocol(config, socket)) {}

  std::size_t gateway;
  std::shared_ptr<transport::TSocket> socket;
  Client client;
  Steady::time_point last_used;
};

Gateway::Pool::Pool(const ClusterConfig& config)
    : config_(config.hbase),
      timeout_(config.timeout / 1000),
      preferred_(static_cast<std::size_t>(getpid()) % config_.gateways.size()) {
  GlobalOutput.setOutputFunction([](const char* /*message*/) {});
}

Gateway::Pool::~Pool() = default;

void Gateway::Pool::call(const std::function<void(Client&)>& send, int patience) {
  if (const std::scoped_lock lock(mutex_); silence_ && Steady::now() < silent_until_) {
    throw Error(*silence_);
  }
  const auto began = Steady::now();
  const std::size_t first = preferred_;
  std::vector<std::string> failures;
  for (std::size_t tried = 0; tried < config_.gateways.size(); ++tried) {
    const std::size_t gateway = (first + tried) % config_.gateways.size();
    const std::string& address = config_.gateways[gateway];
    try {
      call_one(gateway, send, patience);
      preferred_ = gateway;
      return;
    } catch (const thrift2::TIOError& error) {
      throw Refusal(Fault::unavailable,
                    fmt::format("HBase at {} failed: {}", address, first_line(error.message)),
                    "Check HBase's master and region servers.");
    } catch (const TTransportException& error) {
      const bool is_silent = error.getType() == TTransportException::TIMED_OUT;
      const bool hung_up = error.getType() == TTransportException::END_OF_FILE;
      failures.push_back(fmt::format(
          "{} {}", address,
          is_silent ? fmt::format("was silent for {:g} s",
                                  patience * std::chrono::duration<double>(timeout_).count())
          : hung_up ? "closed the connection"
                    : fmt::format("cannot be reached ({})", error.what())));
    } catch (const TException& error) {
      failures.push_back(fmt::format("{} did not answer as a Thrift2 gateway ({})", address,
                                     first_line(error.what())));
    }
  }
  const Error failure(Fault::unavailable, fmt::format("HBase at {}", fmt::join(failures, "; ")),
                      "Check that HBase and its Thrift2 gateway are running, and that `hbase`, "
                      "`framed` and `compact` under [cluster] in hymet.toml match them.");
  if (Steady::now() - began >= timeout_) {
    const std::scoped_lock lock(mutex_);
    silence_ = failure;
    silent_until_ = Steady::now() + 500ms;
  }
  throw Error(failure);
}

void Gateway::Pool::call_one(std::size_t gateway, const std::function<void(Client&)>& send,
                             int patience) {
  std::unique_ptr<Connection> connection = take_idle(gateway);
  while (true) {
    const bool is_new = !connection;
    if (is_new) connection = std::make_unique<Connection>(config_, gateway);
    transport::TSocket& socket = *connection->socket;
    const int milliseconds = static_cast<int>(timeout_.count());
    socket.setConnTimeout(milliseconds);
    socket.setSendTimeout(milliseconds * patience);
    socket.setRecvTimeout(milliseconds * patience);
    try {
      if (is_new) socket.open();
      send(connection->client);
      break;
    } catch (const TTransportException& error) {
      // An old connection may just have outlived its gateway.
      if (is_new || error.getType() == TTransportException::TIMED_OUT) throw;
      connection.reset();
    }
  }
  connection->last_used = Steady::now();
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(connection));
}

std::unique_ptr<Gateway::Pool::Connection> Gateway::Pool::take_idle(std::size_t gateway) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(idle_, [&, oldest = Steady::now() - most_idle](const auto& connection) {
    return connection->gateway != gateway || connection->last_used < oldest;
  });
  if (idle_.empty()) return nullptr;
  std::unique_ptr<Connection> connection = std::move(idle_.back());
  idle_.pop_back();
  return connection;
}

}  // namespace hymet::hbase
