#include "backends/elasticsearch/elastic_index.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "backends/elasticsearch/file_feed.hpp"
#include "backends/elasticsearch/follower.hpp"
#include "backends/elasticsearch/row_route.hpp"
#include "net/http_client.hpp"
#include "observations/query/row_plan.hpp"

namespace hymet::elastic {
namespace {

using namespace std::chrono_literals;

class ElasticIndex final : public Index {
 public:
  ElasticIndex(const Store& store, ClusterConfig config)
      : store_(store),
        table_(dynamic_cast<const hbase::HbaseTable&>(*store.table)),
        catalog_(dynamic_cast<const hbase::HbaseCatalog&>(*store.catalog)),
        config_(std::move(config)),
        client_(config_.index),
        reader_(client_, config_.timeout),
        follower_(client_, *store.clock, config_.timeout) {}

  bool has_servers() const override { return client_.servers() > 0; }

  RowRoute route(const RowPlan& plan) const override {
    return choose_route(plan, table_, RowFeed(table_, *store_.stations, config_, plan.dataset),
                        reader_);
  }

  bool propose_files(const FileQuestion& question, const FileProposals& to) const override {
    return FileFeed(catalog_, config_, question.revision).propose(reader_, question, to);
  }

  std::vector<IndexState> states() const override {
    std::vector<IndexState> states;
    for (const auto& feed : feeds()) {
      IndexState& state = states.emplace_back(feed->about());
      const MarkedIndex index(client_, state.name, {config_.timeout});
      try {
        const auto marker = index.find_marker();
        if (!marker || marker->witness != feed->witness(marker->covered)) continue;
        state.documents = index.count(negated(exists("is_marker")));
        if (index.count() >= marker->documents)
          state.covered = std::min(marker->covered, state.revision);
      } catch (const IndexChanged&) {
        state.covered = 0;
      }
    }
    return states;
  }

  bool follow(const std::stop_token& stop) override {
    // Only the server knows whether someone has deleted an index, so it is asked now and then.
    const bool looks_at_all = Steady::now() - looked_at_all_ > 5s;
    if (looks_at_all) {
      looked_at_all_ = Steady::now();
      covered_.clear();
    }
    bool has_more = false;
    std::exception_ptr first_failure;
    for (const auto& feed : feeds()) {
      const IndexState& about = feed->about();
      if (covered_[about.name] == about.revision) continue;
      try {
        const Follower::Outcome outcome = follower_.advance(*feed, stop, Progress::silent());
        if (outcome == Follower::Outcome::covered) covered_[about.name] = about.revision;
        has_more = has_more || outcome == Follower::Outcome::advanced;
      } catch (const IndexChanged&) {  // NOLINT(bugprone-empty-catch): the next round starts afresh
      } catch (const IndexSilent&) {
        throw;
      } catch (const Error& failure) {
        // One dataset's trouble must not hold up the others.
        if (!first_failure && failure.fault() != Fault::not_found)
          first_failure = std::current_exception();
      }
    }
    if (first_failure && !has_more) std::rethrow_exception(first_failure);
    if (looks_at_all && !first_failure) sweep({config_.timeout, {}, stop});
    return has_more;
  }

  void catch_up(Progress& progress) override {
    progress.begin("indexing", 0);
    for (const auto& feed : feeds()) {
      try {
        catch_up(*feed, progress);
      } catch (const Error& failure) {
        if (failure.fault() != Fault::not_found) throw;  // Else it was dropped meanwhile.
      }
    }
    sweep({config_.timeout});
  }

  void clear() override {
    for (const std::string& prefix : {rows_prefix(config_), files_prefix(config_)}) {
      for (const std::string& name : list_indexes(client_, prefix, {config_.timeout})) {
        MarkedIndex(client_, name, {6 * config_.timeout}).remove();
      }
    }
  }

 private:
  /// Those that have any commit, at their newest.
  std::vector<std::unique_ptr<Feed>> feeds() const {
    std::vector<std::unique_ptr<Feed>> all;
    for (Dataset& dataset : table_.datasets()) {
      all.push_back(
          std::make_unique<RowFeed>(table_, *store_.stations, config_, std::move(dataset)));
    }
    catalog_.read(Space::files, [&](const CatalogView& view) {
      const Revision revision = view.stamp().revision;
      if (revision > 0) all.push_back(std::make_unique<FileFeed>(catalog_, config_, revision));
    });
    return all;
  }

  void catch_up(const Feed& feed, Progress& progress) const {
    for (int clashes = 0;;) {
      try {
        const Follower::Outcome outcome = follower_.advance(feed, {}, progress);
        if (outcome == Follower::Outcome::covered) return;
        if (outcome == Follower::Outcome::busy) std::this_thread::sleep_for(100ms);
      } catch (const IndexChanged&) {
        if (!Patience().back_off(clashes++)) throw;
      }
    }
  }

  /// Deletes the indexes of dropped datasets, and those of fields that no node has chosen lately.
  void sweep(const Patience& patience) const {
    // In this order, so that a dataset made meanwhile cannot pass for a dropped one.
    const std::vector<std::string> names = list_indexes(client_, rows_prefix(config_), patience);
    const std::vector<Dataset> datasets = table_.datasets();
    for (const std::string& name : names) {
      const MarkedIndex index(client_, name, patience);
      const auto owner = std::ranges::find_if(datasets, [&](const Dataset& dataset) {
        return name.starts_with(rows_prefix(config_, dataset));
      });
      if (owner != datasets.end()) {
        if (name == RowFeed(table_, *store_.stations, config_, *owner).about().name) continue;
        const auto marker = index.find_marker();
        if (!marker || store_.clock->now() - marker->written < 6 * marker_renewal) continue;
      }
      index.remove();
    }
  }

  const Store& store_;
  const hbase::HbaseTable& table_;
  const hbase::HbaseCatalog& catalog_;
  ClusterConfig config_;
  Client client_;
  Reader reader_;
  Follower follower_;
  // For follow(): what each index was last seen to cover.
  std::map<std::string, Revision> covered_;
  Steady::time_point looked_at_all_;
};

}  // namespace

std::shared_ptr<Index> make_index(const Store& store, const ClusterConfig& config) {
  return std::make_shared<ElasticIndex>(store, config);
}

std::vector<ServiceProbe> make_probes(const ClusterConfig& config) {
  std::vector<ServiceProbe> probes;
  for (const std::string& url : config.index.urls) {
    IndexConfig alone = config.index;
    alone.urls = {url};
    const auto probe = [alone, timeout = config.timeout] {
      const auto deadline = Steady::now() + std::chrono::microseconds(timeout);
      std::string health =
          Client(alone).send({"GET", "/_cluster/health"}, {timeout, deadline})["status"].text;
      if (health == "green" || health == "yellow") return health;
      throw IndexFailure("its health is " + in_quotes(health));
    };
    probes.push_back({"index", server_of(url), probe});
  }
  return probes;
}

}  // namespace hymet::elastic
