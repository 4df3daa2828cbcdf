#include "service/gaps.hpp"

#include "observations/query/query.hpp"
#include "service/query.hpp"

namespace hymet {

std::vector<OptionSpec> gaps_options() {
  std::vector<OptionSpec> specs(choice_options.begin(), choice_options.end());
  specs.back().help = "Count a time as missed unless it has all of these elements";
  specs.insert(specs.end(), {{"step", "DURATION", "The expected time between rows, such as 1h"},
                             {"summary", "", "One row for each station, without its gaps"},
                             day_ends_option,
                             as_of_option,
                             tz_option,
                             format_option});
  return specs;
}

Reply gaps(const Store& store, std::string_view dataset, const Options& options, Format fallback) {
  options.check_known(gaps_options());
  const Format format = parse_format(options, fallback);
  const Dataset source = require_dataset(*store.table, dataset);
  return {media_type(format), text_stream(plan_gaps(read_context(store), source, options), format)};
}

}  // namespace hymet
