#include "service/stations.hpp"

#include "cli/commands.hpp"

namespace hymet::cli {
namespace {

void load(Invocation& invocation) {
  std::vector<StationFile> files;
  for (const std::string& path : invocation.arguments) files.push_back(read_station_file(path));
  const Report report = load_stations(invocation.store(Opening::create), files, invocation.options,
                                      Invocation::user());
  invocation.report(report.text, report.json);
}

void list(Invocation& invocation) {
  invocation.emit(*list_stations(invocation.store(Opening::existing), invocation.options,
                                 invocation.usual_format())
                       .body);
}

}  // namespace

void add_station_commands(std::vector<Command>& commands) {
  commands.insert(
      commands.end(),
      {{"stations load", "FILE...", "Load lists of stations: names, positions, regions and aliases",
        "hymet stations load stations.csv", specs(load_stations_options()), Prints::report, load},
       {"stations ls", "", "List stations", "hymet stations ls --bbox 112,27.5,114,29",
        specs(list_stations_options()), Prints::data, list}});
}

}  // namespace hymet::cli
