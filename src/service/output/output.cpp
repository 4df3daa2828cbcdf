#include "service/output/output.hpp"

#include <algorithm>
#include <array>

#include "service/output/subject.hpp"

namespace hymet::output {
namespace {

constexpr auto writers = std::to_array<Writer>({
    {"geojson", ".geojson", "application/geo+json", write_geojson, /*shows_places=*/true},
    {"netcdf", ".nc", "application/x-netcdf", write_netcdf, /*shows_places=*/true,
     /*is_binary=*/true},
    {"xlsx", ".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
     write_xlsx, /*shows_places=*/false, /*is_binary=*/true},
    {"svg", ".svg", "image/svg+xml", write_svg},
});

}  // namespace

const Writer* chosen_writer(const Options& options) {
  const auto choice = options.choice("format", {writers[0].name, writers[1].name, writers[2].name,
                                                writers[3].name, "csv", "json"});
  return choice && *choice < writers.size() ? &writers.at(*choice) : nullptr;
}

const Writer* writer_of_extension(std::string_view extension) {
  const auto* found = std::ranges::find(writers, extension, &Writer::extension);
  return found == writers.end() ? nullptr : found;
}

Reply write_query(const Writer& writer, const Store& store, const Dataset& dataset,
                  const Options& options) {
  return {writer.media_type, writer.write(Subject(store, dataset, options, writer.shows_places))};
}

}  // namespace hymet::output
