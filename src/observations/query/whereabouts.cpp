#include "observations/query/whereabouts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "observations/history/join.hpp"
#include "observations/table.hpp"

namespace hymet {

Whereabouts::Whereabouts(const Stations& stations, const Dataset& dataset,
                         std::optional<Micros> as_of)
    : stations_(stations),
      list_(*dataset.stations),
      dataset_name_(dataset.name),
      as_of_(as_of),
      zone_(dataset.has_instants ? zone_of(*dataset.definition) : Zone()) {}

const StationDirectory& Whereabouts::directory() {
  if (!directory_) directory_ = stations_.directory(as_of_);
  return *directory_;
}

void Whereabouts::need_attributes() {
  if (!by_number_.empty()) return;
  for (const std::string& id : list_.ids()) by_number_.push_back(directory().find(id));
}

std::vector<StationNumber> Whereabouts::named(const std::vector<std::string>& names) const {
  std::vector<StationNumber> numbers;
  for (const std::string& name : names) {
    // Today's names, whatever the moment of the read: they were always one station.
    std::vector<std::string> ids = stations_.names_of(name);
    if (ids.empty() && !list_.find(name)) {
      throw Error(Fault::not_found,
                  fmt::format("unknown station {} in {}", in_quotes(name), dataset_name_),
                  suggest(name, list_.ids()));
    }
    if (ids.empty()) ids.push_back(name);
    for (const std::string& id : ids) {
      if (const auto number = list_.find(id)) numbers.push_back(*number);
    }
  }
  std::ranges::sort(numbers, {},
                    [this](StationNumber n) -> const std::string& { return list_.id(n); });
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

bool Whereabouts::is_second_name(StationNumber number) {
  const Station* station = directory().find(list_.id(number));
  return station != nullptr && kept_name(list_, *station) != number;
}

std::vector<StationNumber> Whereabouts::choose(const Options& options, bool own_positions) {
  std::vector<StationNumber> numbers =
      options.has("station") ? named(options.list("station")) : list_.in_id_order();
  if (!StationFilter::is_asked_for(options)) return numbers;
  need_attributes();
  filter_ = StationFilter::parse(options, directory());
  const auto is_placed = [](const Station* station) {
    return station != nullptr && std::ranges::any_of(station->periods, [](const StationPeriod& p) {
             return p.attributes.latitude && p.attributes.longitude;
           });
  };
  if (own_positions) row_box_ = std::exchange(filter_.box, std::nullopt);
  if (filter_.box && std::ranges::none_of(by_number_, is_placed)) {
    throw Error(Fault::not_found,
                fmt::format("--bbox needs positions, and no station of {} has one", dataset_name_),
                "Load them with 'hymet stations load'.");
  }
  std::erase_if(numbers, [&](StationNumber n) { return filter_.times(find(n), zone_).empty(); });
  return numbers;
}

bool Whereabouts::box_holds(const StationAttributes* attributes, std::optional<Decimal> latitude,
                            std::optional<Decimal> longitude) const {
  if ((!latitude || !longitude) && attributes != nullptr) {
    latitude = attributes->latitude;
    longitude = attributes->longitude;
  }
  return row_box_ && latitude && longitude && row_box_->contains(*latitude, *longitude);
}

Cell attribute_cell(const StationAttributes* attributes, Attribute attribute, TextPool& texts) {
  const std::string text = attributes == nullptr ? "" : attribute_text(*attributes, attribute);
  if (text.empty()) return {};
  return is_numeric(attribute) ? texts.add_number(text).value_or(Cell()) : texts.add_text(text);
}

}  // namespace hymet
