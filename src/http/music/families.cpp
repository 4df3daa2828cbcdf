#include "http/music/families.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "catalog/station_filter.hpp"
#include "core/text.hpp"

namespace hymet::http::music {
namespace {

/// Reads an interface's id word by word.
class IdReader {
 public:
  explicit IdReader(std::string_view id) : rest_(lower_case(id)) {}

  std::optional<Interface> read() {
    Interface interface;
    if (skip("getstainfo")) {
      interface.family = Interface::stations;
      read_selector();
    } else if (skip("stat") && skip_class()) {
      interface.family = skip("pre") ? Interface::rain : Interface::statistics;
      if (interface.family == Interface::statistics && !skip("ele")) return std::nullopt;
      read_selector();
    } else if (!skip("get") || !skip_class() || !read_getter(interface)) {
      return std::nullopt;
    }
    return rest_.empty() ? std::optional(interface) : std::nullopt;
  }

  std::vector<std::string_view> required;

 private:
  bool skip(std::string_view word, std::initializer_list<std::string_view> needs = {}) {
    if (!rest_.starts_with(word)) return false;
    rest_.erase(0, word.size());
    required.insert(required.end(), needs);
    return true;
  }

  bool skip_class() {
    return skip("surf") || skip("upar") || skip("rada") || skip("nafp") || skip("sevp");
  }
  bool skip_area() {
    return skip("inrect", {"minLat", "maxLat", "minLon", "maxLon"}) ||
           skip("inregion", {"adminCodes"}) || skip("inbasin", {"basinCodes"});
  }
  bool skip_stations(const std::string& link) {
    return skip(link + "staidrange", {"minStaId", "maxStaId"}) || skip(link + "staid", {"staIds"});
  }
  void read_selector() {
    if (!skip_area() && !skip_stations("by")) skip("byregioncode", {"adminCodes"});
  }

  bool read_getter(Interface& interface) {
    if (skip("latesttime", {"latestTime"})) {
      interface.family = Interface::latest_time;
      return true;
    }
    interface.family = skip("file") ? Interface::files : Interface::elements;
    if (interface.family == Interface::elements && !skip("ele", {"elements"})) return false;
    skip_area();
    if (!skip("bytime")) return false;
    interface.is_by_range = skip("range");
    skip_stations("and");
    return true;
  }

  std::string rest_;
};

void add_codes(Options& options, const Store& store, Parameters& parameters, std::string_view name,
               const std::string& option, std::vector<std::string> StationFilter::* member) {
  const std::vector<std::string> codes = parameters.list(name);
  if (codes.empty()) return;
  const auto directory = store.stations->directory();
  for (const std::string& code : codes) {
    StationFilter filter;
    filter.*member = {code};
    const auto has_it = [&](const Station& station) {
      return std::ranges::any_of(station.periods, [&](const StationPeriod& period) {
        return filter.matches(period.attributes);
      });
    };
    if (std::ranges::any_of(directory->all(), has_it)) options.add(option, quoted_name(code));
  }
  if (!options.has(option)) throw_no_rows(fmt::format("no station has any of these {}", name));
}

}  // namespace

Interface parse_interface(Parameters& parameters) {
  const std::string id = parameters.required("interfaceId");
  IdReader reader(id);
  const auto interface = reader.read();
  if (!interface) {
    throw Error(Fault::usage, fmt::format("the interface {} is not supported", in_quotes(id)),
                "The manual's page on MUSIC lists those that are.");
  }
  for (const std::string_view name : reader.required) {
    if (!parameters.all().contains(lower_case(name))) parameters.required(name);
  }
  return *interface;
}

std::string stored_code(const Store& store, const std::string& data_code) {
  const auto found = store.config.music.codes.find(data_code);
  return found == store.config.music.codes.end() ? data_code : found->second;
}

Options parse_places(const Store& store, Parameters& parameters) {
  Options options;
  if (parameters.text("minLon") || parameters.text("minLat") || parameters.text("maxLon") ||
      parameters.text("maxLat")) {
    options.add("bbox", fmt::format("{},{},{},{}", parameters.required("minLon"),
                                    parameters.required("minLat"), parameters.required("maxLon"),
                                    parameters.required("maxLat")));
  }
  add_codes(options, store, parameters, "adminCodes", "region", &StationFilter::regions);
  add_codes(options, store, parameters, "basinCodes", "basin", &StationFilter::basins);
  add_codes(options, store, parameters, "staLevels", "class", &StationFilter::classes);
  return options;
}

StationChoice::StationChoice(Parameters& parameters)
    : ids(parameters.list("staIds")),
      least_(parameters.text("minStaId")),
      most_(parameters.text("maxStaId")) {}

void throw_no_rows(const std::string& cause) { throw Failure(ReturnCode::no_rows, cause); }

}  // namespace hymet::http::music
