#pragma once

// A store's models, and the runs of them that this process has in hand.
//
// - A result is keyed by its model's version and the values in the resolved request.
// - A run is one caller's. Runs of the same thing share a job, which stops only when the last of
//   them is cancelled.
// - Jobs at once, jobs that wait and runs that can be looked up are all bounded.

#include <chrono>
#include <condition_variable>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "formats/listing.hpp"
#include "service/models/job.hpp"
#include "service/reply.hpp"
#include "service/store.hpp"

namespace hymet {

/// There is no room for another run just now.
struct ModelsBusy : Error {
  explicit ModelsBusy(const std::string& cause)
      : Error(Fault::unavailable, cause, "Send it again when some have ended.") {}
};

struct RunOptions {
  bool refresh = false;
  /// If set, it gets all that the model says, as it comes, on another thread.
  std::function<void(std::string_view)> echo;
};

class ModelRun {
 public:
  const std::string id;
  const Model& model;

  explicit ModelRun(const Model& of);

 private:
  friend class Models;
  // All guarded by Models::mutex_.
  std::shared_ptr<ModelJob> job_;  ///< Null once it has ended.
  bool has_joined_ = false;
  RunStatus ending_;
};

/// Safe to share between threads. Destroying it stops every job, and waits for them.
class Models {
 public:
  Models(const Store& store, std::vector<Model> models, Secrets secrets);
  Models(const Models&) = delete;
  Models& operator=(const Models&) = delete;
  ~Models();

  Reply list(Format format) const;
  /// Throws Fault::not_found with the nearest name.
  const Model& require(std::string_view name) const;

  /// Throws for a wrong request, a missing program, or a full queue. A hit has ended already.
  std::shared_ptr<ModelRun> start(const Model& model, std::string_view request, RunOptions options);
  /// How a run stands once it has ended, or after `patience`.
  RunStatus wait(const ModelRun& run, std::chrono::milliseconds patience = {});
  /// Does nothing to a run that has ended.
  void cancel(ModelRun& run);

  /// Lets find() give a run, until newer ones need its room. If there is none, it cancels the run
  /// and throws.
  void keep(const std::shared_ptr<ModelRun>& run);
  std::shared_ptr<ModelRun> find(std::string_view id);

 private:
  struct Entry {
    std::shared_ptr<ModelJob> job;
    std::uint64_t request_bytes;
    std::vector<std::shared_ptr<ModelRun>> runs;
  };
  using Entries = std::list<Entry>;

  KeyBuilder key_of(const Model& model, const ModelVersion& version) const;
  ModelVersion version_of(const Model& model) const;
  ModelJob::Order make_order(const Model& model, std::string_view request,
                             RunOptions options) const;
  void work(Entries::iterator entry);
  // These need mutex_ held.
  Entries::iterator enqueue(ModelJob::Order order);
  bool has_turn(Entries::iterator entry);
  void end(ModelRun& run);
  void keep_ended(const std::shared_ptr<ModelRun>& run);

  const Store& store_;
  const std::vector<Model> models_;
  const Secrets secrets_;

  std::mutex mutex_;  // guards all below
  std::condition_variable changed_;
  Entries entries_;  ///< The jobs that have not ended, oldest first.
  std::list<std::shared_ptr<ModelRun>> followed_;
  std::list<std::shared_ptr<ModelRun>> ended_;  ///< Newest first.
  std::list<std::future<void>> threads_;
};

}  // namespace hymet
