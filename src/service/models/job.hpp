#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "cache/cache.hpp"
#include "core/error.hpp"
#include "service/models/model.hpp"
#include "service/models/secrets.hpp"

namespace hymet {

enum class RunState : std::uint8_t { queued, running, done, failed, timed_out, cancelled };

/// How a run stands.
struct RunStatus {
  RunState state = RunState::queued;
  std::vector<std::string> log;  ///< The model's latest lines.
  /// Once it is done: the JSON, and where it came from. `served` has no stream.
  std::shared_ptr<const std::string> result;
  std::shared_ptr<const Served> served;
  /// Once it has ended in any other way. Its cause ends with the model's last words.
  std::optional<Error> error;

  bool has_ended() const { return state >= RunState::done; }
};

/// A failure of a model, under its name and without secrets.
Error model_error(const Model& model, const std::exception& failure, const Secrets& secrets,
                  const std::vector<std::string>& last_words = {});

/// One working of a model on one request, which any number of callers may wait for.
class ModelJob final : public RunControl {
 public:
  struct Order {
    const Model& model;
    ModelVersion version;
    std::string request;
    CacheKey key;
    Policy policy;
    Micros timeout;
    /// If set, it gets all that the model says, as it comes.
    std::function<void(std::string_view)> echo;
  };

  ModelJob(Order order, const Secrets& secrets) : order_(std::move(order)), secrets_(secrets) {}

  const Model& model() const { return order_.model; }
  /// Whether its result would do for another order, made now.
  bool serves(const Order& other, Micros now) const;

  /// Runs the model, unless the cache has the result by now, and returns how that ended.
  RunStatus work(Cache& cache, Micros now);
  /// Until work() returns: queued or running.
  RunStatus progress() const;
  void stop() { is_stopped_ = true; }
  bool is_stopped() const { return is_stopped_; }

  bool must_stop() const override { return is_stopped_ || is_overdue(); }
  void say(std::string_view text) override;

 private:
  RunStatus compute(Cache& cache);
  bool is_unchanged() const;
  bool is_overdue() const;
  std::vector<std::string> log() const;

  Order order_;
  const Secrets& secrets_;
  std::atomic<bool> is_stopped_ = false;
  std::atomic<Micros> started_ = 0;
  std::chrono::steady_clock::time_point began_;
  mutable std::mutex mutex_;  // guards said_
  std::string said_;          ///< Only its end.
};

/// The ending of an order whose result the cache has.
std::optional<RunStatus> find_result(Cache& cache, const ModelJob::Order& order);

}  // namespace hymet
