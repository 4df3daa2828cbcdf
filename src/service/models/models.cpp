#include "service/models/models.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "core/checksum.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"
#include "service/freshness.hpp"
#include "service/models/request.hpp"

namespace hymet {
namespace {

constexpr std::size_t most_followed = 4096;
constexpr std::size_t most_ended = 1000;
constexpr std::uint64_t most_ended_bytes = 128 << 20;
/// How many requests of the largest size may be held at once.
constexpr std::uint64_t largest_requests = 4;

Policy policy_of(const ModelConfig& config, bool refresh) {
  return {.max_age = config.cache ? config.max_age.value_or(365 * micros_per_day) : 0,
          .is_versioned = !config.max_age,
          .is_costly = true,
          .refresh = refresh};
}

std::uint64_t runs_at_once(const ModelConfig& config) {
  return config.runs_at_once != 0 ? config.runs_at_once : std::max<std::size_t>(worker_count(), 2);
}

std::string describe_cache(const Policy& policy) {
  if (policy.max_age == 0) return "off";
  return policy.is_versioned ? "until changed" : format_duration(policy.max_age);
}

}  // namespace

ModelRun::ModelRun(const Model& of) : id(to_hex(random_bytes(16))), model(of) {}

Models::Models(const Store& store, std::vector<Model> models, Secrets secrets)
    : store_(store), models_(std::move(models)), secrets_(std::move(secrets)) {}

Models::~Models() {
  std::unique_lock lock(mutex_);
  for (const Entry& entry : entries_) entry.job->stop();
  changed_.notify_all();
  lock.unlock();
  threads_.clear();
}

Reply Models::list(Format format) const {
  Listing listing(format, {"name", "kind", "version", "cache", "problem"});
  for (const Model& model : models_) {
    std::string version;
    std::string problem;
    try {
      version = to_hex(key_of(model, model.version()).finish().bytes().substr(0, 6));
    } catch (const std::exception& failure) {
      problem = secrets_.masked(failure.what());
    }
    listing.text(model.config.name).text(model.kind).text(version);
    listing.text(describe_cache(policy_of(model.config, false))).text(problem);
  }
  return whole_reply(media_type(format), listing.whole());
}

const Model& Models::require(std::string_view name) const {
  std::vector<std::string> names;
  for (const Model& model : models_) {
    if (model.config.name == name) return model;
    names.push_back(model.config.name);
  }
  throw Error(Fault::not_found, fmt::format("there is no model {}", in_quotes(name)),
              suggest(name, names));
}

KeyBuilder Models::key_of(const Model& model, const ModelVersion& version) const {
  KeyBuilder key = start_key(store_, "model");
  add_tags(key.add(model.config.name).add(version.id), store_, model.config.tags);
  add_tags(key, store_, std::array{model_tag(model.config.name)});
  return key;
}

ModelVersion Models::version_of(const Model& model) const {
  try {
    return model.version();
  } catch (const std::exception& failure) {
    throw model_error(model, failure, secrets_);
  }
}

ModelJob::Order Models::make_order(const Model& model, std::string_view request,
                                   RunOptions options) const {
  std::string resolved = resolve_request(
      store_, request, model.declaration != nullptr ? SeriesForm::annotated : SeriesForm::plain);
  ModelVersion version = version_of(model);
  const CacheKey key = key_of(model, version).add(digest_key(resolved).bytes()).finish();
  const Micros longest = std::min<std::uint64_t>(store_.config.limits.model_seconds, 1ULL << 40);
  return {model,
          std::move(version),
          std::move(resolved),
          key,
          policy_of(model.config, options.refresh),
          model.config.timeout.value_or(longest * micros_per_second),
          std::move(options.echo)};
}

std::shared_ptr<ModelRun> Models::start(const Model& model, std::string_view request,
                                        RunOptions options) {
  auto run = std::make_shared<ModelRun>(model);
  ModelJob::Order order = make_order(model, request, std::move(options));
  if (auto hit = find_result(*store_.cache, order)) {
    run->ending_ = std::move(*hit);
    return run;
  }
  const Micros now = store_.clock->now();
  const std::scoped_lock lock(mutex_);
  auto entry = std::ranges::find_if(
      entries_, [&](const Entry& other) { return other.job->serves(order, now); });
  run->has_joined_ = entry != entries_.end();
  if (!run->has_joined_) entry = enqueue(std::move(order));
  entry->runs.push_back(run);
  run->job_ = entry->job;
  return run;
}

Models::Entries::iterator Models::enqueue(ModelJob::Order order) {
  const ModelConfig& config = order.model.config;
  std::uint64_t jobs = 0;
  std::uint64_t bytes = order.request.size();
  for (const Entry& entry : entries_) {
    if (entry.job->is_stopped()) continue;
    if (&entry.job->model() == &order.model) ++jobs;
    bytes += entry.request_bytes;
  }
  if (jobs >= runs_at_once(config) + config.queued_runs) {
    throw ModelsBusy(fmt::format("model {} is at its limit queued_runs, which is {}", config.name,
                                 config.queued_runs));
  }
  if (bytes / largest_requests > store_.config.limits.model_request_bytes) {
    throw ModelsBusy(fmt::format("the requests in hand fill {} times the limit model_request_bytes",
                                 largest_requests));
  }
  std::erase_if(threads_, [](const std::future<void>& thread) {
    return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  // The entry joins the list only once its thread has started, which may fail.
  Entries added(1);
  const auto entry = added.begin();
  entry->request_bytes = order.request.size();
  entry->job = std::make_shared<ModelJob>(std::move(order), secrets_);
  threads_.push_back(std::async(std::launch::async, &Models::work, this, entry));
  entries_.splice(entries_.end(), added);
  return entry;
}

bool Models::has_turn(Entries::iterator entry) {
  const Model& model = entry->job->model();
  const std::uint64_t ahead = std::count_if(
      entries_.begin(), entry, [&](const Entry& other) { return &other.job->model() == &model; });
  return ahead < runs_at_once(model.config);
}

void Models::work(Entries::iterator entry) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return entry->job->is_stopped() || has_turn(entry); });
  lock.unlock();
  const RunStatus ending = entry->job->work(*store_.cache, store_.clock->now());
  lock.lock();
  for (const std::shared_ptr<ModelRun>& run : entry->runs) {
    run->ending_ = ending;
    if (ending.served && run->has_joined_) {
      run->ending_.served = std::make_shared<Served>(
          Served{.how = Served::How::collapsed, .age = ending.served->age});
    }
    end(*run);
  }
  entries_.erase(entry);
  changed_.notify_all();
}

RunStatus Models::wait(const ModelRun& run, std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  if (changed_.wait_for(lock, patience, [&] { return !run.job_; })) return run.ending_;
  const std::shared_ptr<ModelJob> job = run.job_;
  lock.unlock();
  return job->progress();
}

void Models::cancel(ModelRun& run) {
  const std::scoped_lock lock(mutex_);
  if (!run.job_) return;
  Entry& entry = *std::ranges::find(entries_, run.job_, &Entry::job);
  std::erase_if(entry.runs, [&](const auto& other) { return other.get() == &run; });
  if (entry.runs.empty()) entry.job->stop();
  run.ending_ = {.state = RunState::cancelled,
                 .log = entry.job->progress().log,
                 .error = Error(Fault::conflict, "the run was cancelled")};
  end(run);
  changed_.notify_all();
}

void Models::keep(const std::shared_ptr<ModelRun>& run) {
  std::unique_lock lock(mutex_);
  if (!run->job_) return keep_ended(run);
  if (followed_.size() < most_followed) return followed_.push_back(run);
  lock.unlock();
  cancel(*run);
  throw ModelsBusy(fmt::format("this server is following {} runs, its most", most_followed));
}

void Models::end(ModelRun& run) {
  run.job_.reset();
  const auto found = std::ranges::find(followed_, run.id, &ModelRun::id);
  if (found == followed_.end()) return;
  keep_ended(*found);
  followed_.erase(found);
}

void Models::keep_ended(const std::shared_ptr<ModelRun>& run) {
  // A result that several runs share counts once.
  std::unordered_set<const std::string*> results{run->ending_.result.get()};
  std::uint64_t bytes = run->ending_.result ? run->ending_.result->size() : 0;
  const auto overflows = [&](const std::shared_ptr<ModelRun>& older) {
    const std::string* result = older->ending_.result.get();
    if (result == nullptr || !results.insert(result).second) return false;
    return (bytes += result->size()) > most_ended_bytes;
  };
  ended_.erase(std::find_if(ended_.begin(), ended_.end(), overflows), ended_.end());
  ended_.push_front(run);
  if (ended_.size() > most_ended) ended_.pop_back();
}

std::shared_ptr<ModelRun> Models::find(std::string_view id) {
  const std::scoped_lock lock(mutex_);
  for (const auto* runs : {&followed_, &ended_}) {
    const auto found = std::ranges::find(*runs, id, &ModelRun::id);
    if (found != runs->end()) return *found;
  }
  throw Error(Fault::not_found, "this server has no such run",
              "A run is known only where it began, and not for ever. Send its request again: a "
              "cached result comes at once.");
}

}  // namespace hymet
