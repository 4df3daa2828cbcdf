#include "service/models/builtin/reservoirs_plants.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"

namespace hymet::builtin {
namespace {

using reservoirs::Curve;
using reservoirs::unbounded;

constexpr std::string_view outlet = "outlet";

FieldSpec curve_field(std::string_view name, std::string_view meaning, std::string_view fallback,
                      FieldSpec x, FieldSpec y) {
  return {name, "", meaning, fallback, {std::move(x), std::move(y)}};
}

class PlantReader {
 public:
  PlantReader(Value plant, bool extrapolates)
      : plant_(std::move(plant)), name_(plant_["name"].text()), extrapolates_(extrapolates) {}

  reservoirs::Plant read(Calendar& calendar) const {
    const Curve storage = *curve("storage_curve", Curve::Rise::strictly);
    reservoirs::Plant plant{
        .name = name_,
        .storage = storage,
        .level = storage.inverse(),
        .discharge_capacity = curve("discharge_capacity", Curve::Rise::or_level),
        .powerhouse = powerhouse(),
        .travel_seconds = plant_["travel_time_h"].number_in(0, 1e6) * 3600,
        .local_inflow = calendar.means(plant_["local_inflow"]),
        .initial_level = level_on(storage, "initial_level"),
        .min_level = calendar.levels(plant_["min_level"], -unbounded),
        .max_level = calendar.levels(plant_["max_level"], unbounded),
        .min_outflow = calendar.means(plant_["min_outflow"], 0),
        .max_outflow = calendar.means(plant_["max_outflow"], unbounded),
        .firm_output = calendar.means(plant_["firm_output_mw"], 0)};
    if (plant_.has("final_level")) plant.final_level = level_on(storage, "final_level");
    if (plant.travel_seconds > 0)
      plant.initial_outflow = needed("initial_outflow", "travel_time_h").non_negative();
    return plant;
  }

 private:
  /// Its x and y are its field's two members.
  std::optional<Curve> curve(std::string_view name, Curve::Rise rise) const {
    if (!plant_.has(name)) return std::nullopt;
    const Value table = plant_[name];
    const Fields& axes = table.field().members;
    return read_curve(table, fmt::format("the {} of {}", name, in_quotes(name_)), axes[0].name,
                      axes[1].name, rise, extrapolates_);
  }

  double level_on(const Curve& storage, std::string_view name) const {
    const double level = plant_[name].number();
    if (!storage.covers(level)) storage.refuse(level, "in " + plant_[name].place());
    return level;
  }

  Value needed(std::string_view name, std::string_view because) const {
    if (!plant_.has(name)) plant_.refuse(fmt::format("{} is required with {}", name, because));
    return plant_[name];
  }

  std::optional<reservoirs::Powerhouse> powerhouse() const {
    if (!plant_.has("installed_mw")) {
      for (const std::string_view name : {"tailwater_curve", "output_coefficient", "output_limit",
                                          "max_turbine_flow", "firm_output_mw"}) {
        if (plant_.has(name)) needed("installed_mw", name);
      }
      return std::nullopt;
    }
    needed("tailwater_curve", "installed_mw");
    const Value most = plant_["max_turbine_flow"];
    return reservoirs::Powerhouse{
        .tailwater = *curve("tailwater_curve", Curve::Rise::or_level),
        .output_limit = curve("output_limit", Curve::Rise::or_level),
        .installed = plant_["installed_mw"].positive(),
        .coefficient = needed("output_coefficient", "installed_mw").number_in(1, 9.81) / 1000,
        .max_turbine_flow = most.is_null() ? unbounded : most.non_negative(),
        .head_loss = plant_["head_loss"].non_negative(),
        .backwater = plant_["backwater"].number_in(0, 1)};
  }

  Value plant_;
  std::string name_;
  bool extrapolates_;
};

std::optional<std::size_t> plant_below(const Value& plant, std::size_t index,
                                       const std::vector<std::string>& names) {
  const Value named = plant["releases_into"];
  if (named.is_text() && named.text() != outlet) {
    const auto below =
        static_cast<std::size_t>(std::ranges::find(names, named.text()) - names.begin());
    if (below == names.size())
      named.refuse("no plant is named " + in_quotes(named.text()), suggest(named.text(), names));
    if (below <= index)
      named.refuse(in_quotes(names[below]) + " is not later in the list",
                   "List the plants from upstream down.");
    return below;
  }
  const std::vector<std::string> given = plant.names();
  if (std::ranges::count(given, "releases_into") == 0 && index + 1 < names.size()) return index + 1;
  if (!named.is_null()) named.choice({outlet});
  return std::nullopt;
}

}  // namespace

Fields cascade_fields(const Fields& more_for_plants) {
  const FieldSpec level{"level", "m", "rising"};
  Fields plant{
      {"name", "", "its station, when a result is saved"},
      {"releases_into", "",
       R"(a later plant's name, or "outlet" or null; if absent, the next plant)", optional},
      {"travel_time_h", "h", "for its releases to get there", "0"},
      {"initial_outflow", "m3/s", "its release before the start; needed with a travel time",
       optional},
      {"local_inflow", "m3/s", "by period: all but the releases of the plants above", "0"},
      curve_field("storage_curve", "storage by level", required, level,
                  {"storage", "1e8 m3", "rising"}),
      curve_field("discharge_capacity", "the most that can be released, by mean level", optional,
                  level, {"outflow", "m3/s", "not falling"}),
      {"installed_mw", "MW", "without it, there is no powerhouse", optional},
      {"output_coefficient", "", "kW for each m3/s and m of head, such as 8.5", optional},
      curve_field("tailwater_curve", "tailwater by outflow", optional,
                  {"outflow", "m3/s", "rising"}, {"level", "m", "not falling"}),
      {"backwater", "", "the share by which a higher pool below lifts the tailwater towards it",
       "1"},
      {"head_loss", "m", "taken from the head", "0"},
      curve_field("output_limit", "the most output, by head", optional, {"head", "m", "rising"},
                  {"output", "MW", "not falling"}),
      {"max_turbine_flow", "m3/s", "of all turbines together", optional},
      {"initial_level", "m", "at the start"},
      {"final_level", "m", "to reach at the end", optional},
      {"min_level", "m", "by period, at its end", optional},
      {"max_level", "m", "by period, at its end", optional},
      {"min_outflow", "m3/s", "by period", optional},
      {"max_outflow", "m3/s", "by period", optional},
      {"firm_output_mw", "MW", "by period: the least output", optional},
      {"target_level", "m", "by period: the guide curve of its operating rule", optional}};
  plant.insert(plant.end(), more_for_plants.begin(), more_for_plants.end());
  return {
      step_field,
      start_field,
      {"plants", "",
       R"(from upstream down. "By period" is a series, a number, or seasons like {"06-10": 145})",
       required, std::move(plant)},
      {"firm_output_mw", "MW", "by period: the least output of all plants together", optional},
      {"downstream_inflow", "m3/s", "by period: joins between the outlet and the point downstream",
       "0"},
      {"max_downstream_flow", "m3/s", "by period: the safe flow at that point", optional},
      extrapolate_field};
}

Calendar cascade_calendar(const Value& request, std::size_t most) {
  std::vector<Value> inflows;
  for (const Value& plant : request["plants"].items()) inflows.push_back(plant["local_inflow"]);
  if (inflows.empty()) request["plants"].refuse("it has none");
  Calendar calendar(request, inflows);
  if (const std::size_t size = inflows.size() * calendar.periods().size(); size > most) {
    request["plants"].refuse(
        fmt::format("they have {} periods in all, and the limit is {}", size, most),
        "Use a longer step, or run it in parts.");
  }
  return calendar;
}

reservoirs::Cascade read_cascade(const Value& request, Calendar& calendar) {
  const std::vector<Value> plants = request["plants"].items();
  std::vector<std::string> names;
  for (const Value& plant : plants) {
    std::string name = plant["name"].text();
    if (name.empty() || name == outlet || std::ranges::count(names, name) > 0)
      plant["name"].refuse(in_quotes(name) + " is empty or taken", "Give each plant its own name.");
    names.push_back(std::move(name));
  }
  reservoirs::Cascade cascade{
      .periods = calendar.periods(),
      .firm_output = calendar.means(request["firm_output_mw"], 0),
      .downstream_inflow = calendar.means(request["downstream_inflow"]),
      .max_downstream_flow = calendar.means(request["max_downstream_flow"], unbounded)};
  for (std::size_t i = 0; i < plants.size(); ++i) {
    cascade.plants.push_back(PlantReader(plants[i], request["extrapolate"].flag()).read(calendar));
    cascade.plants[i].releases_into = plant_below(plants[i], i, names);
  }
  return cascade;
}

}  // namespace hymet::builtin
