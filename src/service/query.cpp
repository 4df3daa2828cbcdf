#include "service/query.hpp"

#include "observations/query/query.hpp"

namespace hymet {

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
       format_option});
  return specs;
}

Reply query(const Store& store, std::string_view dataset, const Options& options, Format fallback) {
  options.check_known(query_options());
  const Format format = parse_format(options, fallback);
  const Dataset source = require_dataset(*store.table, dataset);
  Answer answer = plan_query(read_context(store), source, options, store.scratch);
  return {media_type(format), text_stream(std::move(answer), format)};
}

}  // namespace hymet
