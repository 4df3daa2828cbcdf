#include "service/query.hpp"

#include <fmt/format.h>

#include "observations/query/query.hpp"
#include "observations/shortlist.hpp"
#include "service/output/output.hpp"

namespace hymet {
namespace {

Reply explain(const Store& store, const Dataset& dataset, const Options& options, Format format) {
  constexpr std::array ways{"scan", "keys", "index"};
  auto [route, stations, revision] = explain_query(read_context(store), dataset, options);
  if (!store.index) {
    route.reason = "the embedded store skips rows by its tiles' own ranges and needs no index";
    route.tables = {dataset.name};
  }
  std::string proposed;
  if (route.shortlist) {
    std::size_t count = 0;
    for (const auto& [station, keys] : route.shortlist->keys) count += keys.size();
    proposed = std::to_string(count);
  }
  Listing listing(format, {"way", "stations", "proposed", "revision", "tables", "reason"});
  listing.text(ways.at(route.way)).number(stations).digits(proposed).number(revision);
  listing.text(fmt::format("{}", fmt::join(route.tables, " "))).text(route.reason);
  return whole_reply(media_type(format), listing.whole());
}

}  // namespace

std::vector<OptionSpec> query_options() {
  std::vector<OptionSpec> specs(choice_options.begin(), choice_options.end());
  specs.insert(
      specs.end(),
      {{"latest", "", "Only each station's newest row, future times aside"},
       where_option,
       {"quality", "0,3,4", "Only values whose Q_ column has one of these codes"},
       {"agg", "F(A),...", "sum, min, max, mean, count, first, last, time_of_max or time_of_min"},
       {"every", "WINDOW", "Aggregate by windows: 10min, 3h, 1d, 1w, dekad, 1mo or 1y"},
       {"rolling", "DURATION", "Aggregate the stretch that ends with each row"},
       day_ends_option,
       {"label", "start|end", "Name each window by its start or by its end"},
       {"by", "GROUP", "Aggregate by station (the default), region, basin, class or all"},
       {"min-coverage", "SHARE", "Leave blank an aggregate with too few of its values, as in 0.9"},
       {"having", "CONDITION", "Only result rows that match, as in 'sum_PRE_1h>50'"},
       {"order", "A:desc,B", "Sort by these columns"},
       {"limit", "N", "At most this many rows"},
       as_of_option,
       tz_option,
       output::query_format_option,
       explain_option,
       {"via", "auto|index|scan", "In a cluster, use the index or not, whatever it costs"}});
  return specs;
}

Reply query(const Store& store, std::string_view dataset, const Options& options, Format fallback) {
  options.check_known(query_options());
  const output::Writer* writer = output::chosen_writer(options);
  const Dataset source = require_dataset(*store.table, dataset);
  if (writer != nullptr && !options.flag(explain_option.name)) {
    return output::write_query(*writer, store, source, options);
  }
  const Format format = parse_format(options, fallback);
  if (options.flag(explain_option.name)) return explain(store, source, options, format);
  Answer answer = plan_query(read_context(store), source, options, store.scratch);
  return {media_type(format), text_stream(std::move(answer), format)};
}

}  // namespace hymet
