#include "service/demo/demo.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>

#include "core/error.hpp"
#include "core/file.hpp"
#include "service/demo/observations.hpp"
#include "service/demo/products.hpp"
#include "service/files.hpp"
#include "service/stations.hpp"

namespace hymet::demo {
namespace {

/// The file that marks a store as the demo's. It is durable before the first write of a fill, and
/// gains its last line after the last.
class Marker {
 public:
  explicit Marker(const std::filesystem::path& folder) : path_(folder / "demo") {
    if (!std::filesystem::is_regular_file(path_)) return;
    std::string text(64, '\0');
    text.resize(File::open(path_, O_RDONLY).read(text));
    const std::vector<std::string_view> lines = split(text, '\n');
    if (lines.size() < 3 || lines[0] != heading) return;
    if (const auto hour = parse_count(lines[1])) last_hour_ = static_cast<Hour>(*hour);
    is_filled_ = last_hour_ && lines[2] == filled;
  }

  /// The last hour of the observations; none if the store is not the demo's.
  std::optional<Hour> last_hour() const { return last_hour_; }
  bool is_filled() const { return is_filled_; }
  /// Someone else's file or folder has the marker's name.
  bool is_taken() const {
    return !last_hour_ && exists(path_) && !std::filesystem::is_empty(path_);
  }

  void begin(Hour last_hour) const { append(fmt::format("{}\n{}\n", heading, last_hour)); }
  void end() const { append(fmt::format("{}\n", filled)); }

 private:
  static constexpr std::string_view heading = "hymet demo 1";
  static constexpr std::string_view filled = "filled";

  void append(std::string_view text) const {
    const File file = File::open(path_, O_WRONLY | O_CREAT | O_APPEND);
    file.write(text);
    file.sync();
    sync_folder(path_.parent_path());
  }

  std::filesystem::path path_;
  std::optional<Hour> last_hour_;
  bool is_filled_ = false;
};

Revision revision_of(const Store& store, Space space) {
  Revision revision = 0;
  store.catalog->read(space, [&](const CatalogView& view) { revision = view.stamp().revision; });
  return revision;
}

bool is_empty(const Store& store) {
  return store.table->datasets().empty() && revision_of(store, Space::stations) == 0 &&
         revision_of(store, Space::files) == 0;
}

/// Whether a store whose fill was cut short has had nothing else written to it since.
bool holds_only_demo(const Store& store, const Province& province) {
  for (const Dataset& dataset : store.table->datasets()) {
    for (const Commit& commit : store.table->log(dataset, 0, dataset.stamp.revision)) {
      if (commit.user != user_name) return false;
    }
  }
  const Revision station_writes = revision_of(store, Space::stations);
  const auto directory = store.stations->directory();
  const auto is_listed = [&](const Site& site) { return directory->find(site.id) != nullptr; };
  if (station_writes > 1 ||
      (station_writes == 1 && !std::ranges::all_of(province.sites(), is_listed))) {
    return false;
  }
  const FilePage page = list_files(store, {{"limit", "1000"}}, Format::csv);
  std::string listing;
  while (page.body->read(listing)) {
  }
  const std::vector<std::string_view> lines = split(trimmed(listing), '\n');
  return page.next.empty() &&
         std::all_of(lines.begin() + 1, lines.end(),
                     [](std::string_view line) { return line.starts_with(products_folder); });
}

// The times are those of the data rather than of the clock, so each still works on a later day.
Tour tour_of(const Province& province) {
  const Hour last = province.last_hour();
  const std::string week_ago = local_date(last - (7 * Hour{24}));
  const std::string yesterday = local_date(last - 24);
  const Site& corrected = province.sites()[mistakes[0].site];
  const std::string prefecture = corrected.region.substr(0, 4) + "00";
  return {fmt::format("A generated province: {} stations, hourly weather from {} to {} ({}), four "
                      "reservoirs, and radar and rain products.\nAlso the six plants from Wudongde "
                      "to Gezhouba, with assumed curves, rain and inflows.",
                      Province::stations, local_date(province.first_hour()), local_time(last),
                      zone_name),
          {{"The latest weather at one prefecture's national stations",
            {"query", "surface", "--latest", "--region", prefecture, "--class", "national",
             "--elements", "name,TEM,RHU"}},
           {"The week's wettest stations",
            {"query", "surface", "--from", week_ago, "--agg", "sum(PRE_1h)", "--order",
             "sum_PRE_1h:desc", "--limit", "5"}},
           {"Days that end at 20:00",
            {"query", "surface", "--station", corrected.id, "--from", week_ago, "--to", yesterday,
             "--every", "1d", "--day-ends", "20:00", "--agg", "sum(PRE_1h),max(TEM)"}},
           {"A temperature that was corrected",
            {"history", "surface", "--station", corrected.id, "--at",
             local_time(last - mistakes[0].hours_ago)}},
           {"A station that moved",
            {"stations", "ls", "--station", province.sites()[Province::moved].id, "--periods"}},
           {"The newest radar picture", {"files", "get", radar_name(last), "-o", "radar.png"}},
           {"Requests that 'hymet model run' takes, for the six plants",
            {"files", "ls", "--name", "demo/requests/*"}},
           {"A day of one station, over HTTP",
            {},
            fmt::format("/v1/datasets/surface/rows?station={}&at={}&format=csv", corrected.id,
                        yesterday)},
           {"The reservoirs' latest levels", {}, "/v1/datasets/reservoirs/rows?latest=true"}}};
}

}  // namespace

Tour prepare(Store& store, Progress& progress) {
  const File lock = File::open(store.folder, O_RDONLY | O_DIRECTORY);  // a second demo waits here
  if (flock(lock.descriptor(), LOCK_EX) != 0) throw_system_error(errno, "lock the store");

  const Marker marker(store.folder);
  const Province province(marker.last_hour().value_or(store.clock->now() / micros_per_hour));
  if (marker.is_filled()) return tour_of(province);
  if (marker.is_taken() ||
      !(marker.last_hour() ? holds_only_demo(store, province) : is_empty(store))) {
    throw Error(Fault::conflict,
                fmt::format("the store {} holds other data, so the demo will not fill it",
                            in_quotes(store.folder.native())),
                "Give it a new folder with --store, or serve this one with 'hymet serve'.");
  }
  if (!marker.last_hour()) marker.begin(province.last_hour());
  load_stations(store, std::array{StationFile{"generated stations", province.station_list()}}, {});
  load_observations(store, province, progress);
  add_products(store, province, progress);
  marker.end();
  return tour_of(province);
}

}  // namespace hymet::demo
