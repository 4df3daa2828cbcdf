#pragma once

// Requests that Elasticsearch 7 and 8 and OpenSearch all take. Each may be sent twice, to one
// server or to two, so it must do no harm when repeated.

#include <atomic>
#include <chrono>
#include <optional>
#include <stop_token>

#include "backends/elasticsearch/json.hpp"
#include "core/error.hpp"
#include "service/cluster_config.hpp"

namespace hymet::elastic {

using Steady = std::chrono::steady_clock;

/// Any failure of the index. It names the server, and holds no password.
struct IndexFailure : Error {
  explicit IndexFailure(const std::string& cause, std::string remedy = {})
      : Error(Fault::unavailable, cause, std::move(remedy)) {}
};

/// It took too long.
struct IndexSilent : IndexFailure {
  using IndexFailure::IndexFailure;
};

/// What a request counted on is missing, or was changed by someone else.
struct IndexChanged : IndexFailure {
  using IndexFailure::IndexFailure;
};

struct Patience {
  Micros silence = 0;  ///< How long one server may say nothing.
  /// For a reader, which has a scan to fall back on, and so does not wait for a busy server either.
  std::optional<Steady::time_point> deadline;
  std::stop_token stop;

  /// Sleeps before another try, longer each time. Returns false if it is time to give up instead.
  bool back_off(int tries) const;
};

struct Request {
  std::string_view method;
  std::string path;
  std::string body;
};

/// Safe to share between threads.
class Client {
 public:
  explicit Client(IndexConfig config) : config_(std::move(config)) {}

  std::size_t servers() const { return config_.urls.size(); }

  /// Tries each server, starting with the one that last answered. 404, 409 and an index that exists
  /// already are IndexChanged.
  Json send(const Request& request, const Patience& patience) const;

 private:
  IndexConfig config_;
  mutable std::atomic<std::size_t> preferred_ = 0;
};

/// The cause in the `error` of a reply, or of an item of one.
std::string cause_of(const Json& reply);

}  // namespace hymet::elastic
