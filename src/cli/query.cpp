#include "service/query.hpp"

#include "cli/commands.hpp"
#include "service/gaps.hpp"

namespace hymet::cli {

void add_query_commands(std::vector<Command>& commands) {
  commands.push_back(
      {"query", "DATASET", "Read observations, or totals and other aggregates",
       "hymet query surface --agg 'sum(PRE_1h),max(TEM)' --every 1d --day-ends 20:00",
       query_options(), Prints::data, print_read<query>});
  commands.push_back({"gaps", "DATASET", "List the expected times that stations missed",
                      "hymet gaps surface --last 24h --elements TEM", gaps_options(), Prints::data,
                      print_read<gaps>});
}

}  // namespace hymet::cli
