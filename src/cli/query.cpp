#include "service/query.hpp"

#include <unistd.h>

#include "cli/commands.hpp"
#include "cli/table.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "service/gaps.hpp"
#include "service/output/output.hpp"

namespace hymet::cli {
namespace {

bool prints_on_terminal(const Invocation& call) {
  return (call.output_path.empty() || call.output_path == "-") && isatty(STDOUT_FILENO) != 0;
}

/// Prints a table for a person, unless a format is named.
template <auto Read>
void print_rows(Invocation& call) {
  if (!prints_on_terminal(call) || call.options.has("format")) return print_read<Read>(call);
  const Store& store = call.store(Opening::existing);
  call.emit(*aligned_table(Read(store, call.arguments[0], call.options, Format::csv).body));
}

void run_query(Invocation& call) {
  const std::string extension = std::filesystem::path(call.output_path).extension();
  const output::Writer* writer = output::writer_of_extension(lower_case(extension));
  if (writer != nullptr && !call.options.has("format")) {
    call.options.add("format", std::string(writer->name));
  }
  writer = output::chosen_writer(call.options);
  if (writer != nullptr && writer->is_binary && prints_on_terminal(call)) {
    const std::string example = "rows" + std::string(writer->extension);
    throw Error(Fault::usage, "a terminal cannot show a binary file",
                "Name a file, as in -o " + example + '.');
  }
  print_rows<query>(call);
}

}  // namespace

void add_query_commands(std::vector<Command>& commands) {
  commands.push_back(
      {"query", "DATASET", "Read observations, or totals and other aggregates",
       "hymet query surface --agg 'sum(PRE_1h),max(TEM)' --every 1d --day-ends 20:00",
       query_options(), Prints::data, run_query});
  commands.push_back({"gaps", "DATASET", "List the expected times that stations missed",
                      "hymet gaps surface --last 24h --elements TEM", gaps_options(), Prints::data,
                      print_rows<gaps>});
}

}  // namespace hymet::cli
