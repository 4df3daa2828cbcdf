#include "backends/elasticsearch/row_route.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backends/elasticsearch/row_query.hpp"
#include "backends/hbase/row_key.hpp"
#include "backends/hbase/station_walk.hpp"
#include "observations/shortlist.hpp"

namespace hymet::elastic {
namespace {

// Rough costs, in microseconds.
constexpr double to_start_a_scan = 1500;
constexpr double to_scan_a_row = 4;
constexpr double to_fetch_a_row = 14;
constexpr double to_ask_the_index = 20'000;
constexpr double to_get_and_fetch_a_key = 16 + to_fetch_a_row;
/// A shortlist is held in memory, at about 100 bytes a key.
constexpr std::size_t most_keys = 200'000;

/// Collects the keys for one read, up to a number at which it is no longer worth it.
class Proposal {
 public:
  Proposal(const RowPlan& plan, const RowFeed& feed, std::size_t most)
      : plan_(plan), feed_(feed), most_(most) {
    for (const StationNumber station : plan.stations) shortlist_->keys.try_emplace(station);
  }

  /// Adds what the commits after `covered` wrote. Returns false if that is too much.
  bool add_changes(Revision covered) {
    if (covered >= plan_.revision) return true;
    if (plan_.revision - covered > log_page) return false;
    std::vector<Commit> commits = plan_.table.log(plan_.dataset, covered, plan_.revision);
    std::erase_if(commits,
                  [&](const Commit& commit) { return !commit.touched.overlaps(plan_.reach); });
    if (commits.empty()) return true;
    // Passing over a key in these lists costs little beside fetching a row.
    std::size_t may_read = 32 * most_;
    feed_.visit_changes(commits.front().stamp.revision - 1, commits.back().stamp.revision,
                        [&](Revision /*revision*/, std::span<const std::string> keys) {
                          may_read -= std::min(may_read, keys.size());
                          for (const std::string& key : keys) add(key);
                          return may_read > 0 && count_ <= most_;
                        });
    return may_read > 0 && count_ <= most_;
  }

  /// Returns false if too many documents match.
  bool add_matches(const MarkedIndex& index, const Clause& filter) {
    constexpr std::size_t first_page = 1000;
    constexpr std::size_t later_page = 10'000;
    const std::size_t room = most_ - count_;
    MarkedIndex::Search search{row_query(plan_, filter), R"(["key"])", first_page, room + 1};
    while (true) {
      const MarkedIndex::Hits hits = index.search(search);
      if (hits.total > room) return false;
      for (const std::vector<Json>& hit : hits.sort_values) add(hit.at(0).text);
      if (hits.sort_values.size() < search.page) return true;
      search.after = '[' + json_text(hits.sort_values.back()[0].text) + ']';
      search.page = later_page;
      search.count_to = 0;
    }
  }

  std::shared_ptr<const Shortlist> finish() {
    for (auto& [station, keys] : shortlist_->keys) {
      std::ranges::sort(keys);
      keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    }
    return shortlist_;
  }

 private:
  void add(const std::string& key) {
    const auto station = plan_.dataset.stations->find(hbase::station_of(key));
    const auto own = station ? shortlist_->keys.find(*station) : shortlist_->keys.end();
    if (own == shortlist_->keys.end() || !plan_.reach.contains(hbase::time_of(key))) return;
    own->second.push_back(key);
    ++count_;
  }

  const RowPlan& plan_;
  const RowFeed& feed_;
  std::size_t most_;
  std::size_t count_ = 0;
  std::shared_ptr<Shortlist> shortlist_ = std::make_shared<Shortlist>();
};

}  // namespace

RowRoute choose_route(const RowPlan& plan, const hbase::HbaseTable& table, const RowFeed& feed,
                      const Reader& reader) {
  const auto listed = hbase::StationWalk::keys_for_each_station(plan.dataset, plan.reach);
  RowRoute route{
      listed ? RowRoute::keys : RowRoute::scan, {}, table.tables_for(plan.dataset, plan.columns)};
  const auto without_index = [&](std::string reason) {
    route.reason = std::move(reason);
    return route;
  };
  if (plan.via == Via::scan) return without_index("the index was ruled out by --via scan");
  if (plan.latest) return without_index("--latest reads back from each station's newest row");
  if (plan.stations.empty() || plan.revision == 0 || listed == 0U)
    return without_index("no row can match");

  const auto stations = static_cast<double>(plan.stations.size());
  const double rows = stations * plan.rows_per_station(plan.reach);
  const double cost = listed ? stations * static_cast<double>(*listed) * to_fetch_a_row
                             : stations * to_start_a_scan + rows * to_scan_a_row;
  const double worthwhile = (cost - to_ask_the_index) / to_get_and_fetch_a_key;
  const Clause filter = value_filter(plan, feed.chosen());
  const bool insists = plan.via == Via::index;
  if (!insists && worthwhile < 1)
    return without_index("so few rows are read sooner than the index is asked");
  if (!insists && !filter && rows > std::min<double>(worthwhile, most_keys)) {
    return without_index(plan.where ? "no indexed element narrows the condition"
                                    : "every row of these stations and times is wanted");
  }

  const auto most =
      insists ? most_keys : static_cast<std::size_t>(std::min<double>(worthwhile, most_keys));
  Proposal proposal(plan, feed, most);
  Revision behind = 0;
  std::string objection = reader.consult(
      feed, {static_cast<Micros>(cost), insists}, [&](const MarkedIndex& index, Revision covered) {
        behind = plan.revision - std::min(covered, plan.revision);
        if (!proposal.add_changes(covered))
          return fmt::format("the index is too far behind ({})", counted(behind, "revision"));
        if (!proposal.add_matches(index, filter))
          return fmt::format("the index would propose more than {}", counted(most, "row"));
        return std::string();
      });
  if (!objection.empty()) return without_index(std::move(objection));

  route.way = RowRoute::index;
  route.shortlist = proposal.finish();
  route.reason = fmt::format("the index picks from about {}",
                             counted(static_cast<std::uint64_t>(rows), "row"));
  if (behind > 0)
    route.reason += fmt::format(" and the log adds the last {}", counted(behind, "revision"));
  return route;
}

}  // namespace hymet::elastic
