#include <fmt/core.h>

#include <algorithm>

#include "catalog/station_filter.hpp"
#include "core/error.hpp"
#include "core/time_text.hpp"
#include "service/stations.hpp"
#include "service/stations_table.hpp"

namespace hymet {
namespace {

constexpr auto options_of_list = std::to_array<OptionSpec>({
    {"station", "A,B", "Only these stations, by id or alias"},
    station_filter_options[0],
    station_filter_options[1],
    station_filter_options[2],
    station_filter_options[3],
    {"at", "TIME", "Show the stations as they stood at this time, rather than now"},
    {"periods", "", "Show every period of each station"},
    {"as-of", "TIME|REVISION", "Show what the store knew at this moment of writing"},
    {"tz", "ZONE", "The zone of times; UTC by default"},
    format_option,
});

Micros parse_moment(const Stations& stations, std::string_view text, const Zone& zone) {
  if (const auto revision = parse_count(text)) {
    if (const auto time = stations.time_of(*revision)) return *time;
    if (!parse_time(text)) {
      throw Error(Fault::usage, fmt::format("the stations have no revision {}", *revision),
                  "Give one that 'hymet stations load' has reported, or a time.");
    }
  }
  return parse_instants("as-of", text, zone).last.micros();
}

std::vector<const Station*> chosen_stations(const StationDirectory& directory,
                                            const Options& options) {
  std::vector<const Station*> chosen;
  if (!options.has("station")) {
    for (const Station& station : directory.all()) chosen.push_back(&station);
  }
  for (const std::string& name : options.list("station")) {
    chosen.push_back(directory.find(name));
    if (chosen.back() != nullptr) continue;
    std::vector<std::string> names;
    for (const Station& station : directory.all()) {
      names.push_back(station.id);
      names.insert(names.end(), station.aliases.begin(), station.aliases.end());
    }
    throw Error(
        Fault::not_found, fmt::format("there is no station {}", in_quotes(name)),
        names.empty() ? "Load a list with 'hymet stations load FILE'." : suggest(name, names));
  }
  std::ranges::sort(chosen);  // by place in the directory, and so by id
  chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
  return chosen;
}

std::vector<std::string> column_names() {
  std::vector<std::string> names{"station"};
  for (const Attribute attribute : all_attributes) names.emplace_back(attribute_name(attribute));
  names.emplace_back(aliases_column);
  names.emplace_back(valid_from_column);
  return names;
}

void write_row(Listing& listing, const Station& station, const StationPeriod& period,
               TimeWriter& times) {
  listing.text(station.id);
  for (const Attribute attribute : all_attributes) {
    const std::string text = attribute_text(period.attributes, attribute);
    if (is_numeric(attribute)) {
      listing.digits(text);
    } else {
      listing.text(text);
    }
  }
  std::string aliases;
  for (const std::string& alias : station.aliases) {
    if (!aliases.empty()) aliases += alias_separator;
    aliases += alias;
  }
  listing.text(aliases).text(period.from == Time::earliest() ? "" : times.text(period.from));
}

}  // namespace

std::span<const OptionSpec> list_stations_options() { return options_of_list; }

Reply list_stations(const Store& store, const Options& options, Format default_format) {
  options.check_known(options_of_list);
  const Format format = parse_format(options, default_format);
  const Zone zone = Zone::parse(options.text("tz").value_or("UTC"));
  const bool every_period = options.flag("periods");
  if (every_period && options.has("at")) {
    throw Error(Fault::usage, "--at shows one period, and --periods all", "Give only one of them.");
  }
  std::optional<Micros> as_of;
  if (const auto text = options.text("as-of")) as_of = parse_moment(*store.stations, *text, zone);
  Time at = Time::instant(as_of.value_or(store.clock->now()));
  if (const auto text = options.text("at")) at = parse_instants("at", *text, zone).last;

  const std::shared_ptr<const StationDirectory> directory = store.stations->directory(as_of);
  const StationFilter filter = StationFilter::parse(options, *directory);
  Listing listing(format, column_names());
  TimeWriter times(zone);
  for (const Station* station : chosen_stations(*directory, options)) {
    const std::span<const StationPeriod> periods =
        every_period ? std::span(station->periods) : std::span(&station->period_at(at, zone), 1);
    for (const StationPeriod& period : periods) {
      if (filter.matches(period.attributes)) write_row(listing, *station, period, times);
    }
  }
  listing.finish();
  std::string body;
  listing.move_to(body);
  return whole_reply(media_type(format), std::move(body));
}

}  // namespace hymet
