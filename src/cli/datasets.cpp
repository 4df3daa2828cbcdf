#include "service/datasets.hpp"

#include "cli/commands.hpp"
#include "service/history.hpp"

namespace hymet::cli {
namespace {

void list(Invocation& call) {
  const Format format = parse_format(call.options, call.usual_format());
  call.emit(*list_datasets(call.store(Opening::existing), format).body);
}

void show(Invocation& call) {
  const Report report = show_dataset(call.store(Opening::existing), call.arguments[0]);
  call.emit((call.wants_json ? report.json : report.text) + '\n');
}

void set(Invocation& call) {
  call.report(set_dataset(call.store(Opening::existing), call.arguments[0], call.options,
                          Invocation::user()));
}

void rename(Invocation& call) {
  call.report(rename_dataset(call.store(Opening::existing), call.arguments[0], call.arguments[1],
                             Invocation::user()));
}

void drop(Invocation& call) {
  call.report(drop_dataset(call.store(Opening::existing), call.arguments[0], call.options));
}

}  // namespace

void add_dataset_commands(std::vector<Command>& commands) {
  commands.insert(commands.end(), {{"dataset ls",
                                    "",
                                    "List the datasets",
                                    "hymet dataset ls",
                                    {format_option},
                                    Prints::data,
                                    list},
                                   {"dataset show",
                                    "DATASET",
                                    "Describe a dataset and its elements",
                                    "hymet dataset show surface",
                                    {},
                                    Prints::report,
                                    show},
                                   {"dataset log", "DATASET", "List a dataset's revisions",
                                    "hymet dataset log surface --since 2024-07-01", log_options(),
                                    Prints::data, print_read<revision_log>},
                                   {"dataset set", "DATASET",
                                    "Change a dataset's zone, code, step, units, kinds or keep",
                                    "hymet dataset set surface --unit rain=mm --kind rain=total:1h",
                                    set_dataset_options(), Prints::report, set},
                                   {"dataset rename",
                                    "DATASET NAME",
                                    "Give a dataset another name",
                                    "hymet dataset rename surface surface_2024",
                                    {},
                                    Prints::report,
                                    rename},
                                   {"dataset drop",
                                    "DATASET",
                                    "Destroy a dataset and its history",
                                    "hymet dataset drop scratch --yes",
                                    {yes_option},
                                    Prints::report,
                                    drop}});
}

}  // namespace hymet::cli
