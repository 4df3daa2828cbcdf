#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "models/reservoirs/network.hpp"
#include "service/models/builtin/reservoirs.hpp"

namespace hymet::builtin {
namespace {

using reservoirs::Series;
using reservoirs::unbounded;

constexpr std::string_view published_storage_max = "storage_max_end_of_periods_1_to_11";

std::string id_of(const Value& id) {
  return id.is_number() ? fmt::format("{}", id.number()) : id.text();
}

/// The last period's bound may be left out, since storage_final usually settles it.
Series storage_bound(const Value& bound, std::size_t periods, double none) {
  if (!bound.is_list() || bound.items().size() + 1 != periods)
    return bound.numbers_for(periods, none);
  Series values = bound.numbers(none);
  values.push_back(none);
  return values;
}

reservoirs::NetworkReservoir read_reservoir(const Value& item, std::size_t periods,
                                            const std::vector<std::string>& ids,
                                            Timeline& timeline) {
  const auto series = [&](std::string_view name, std::optional<double> if_null = {}) {
    if (item[name].is_object()) timeline.read(item[name], if_null);
    return item[name].numbers_for(periods, if_null);
  };
  const bool is_published = item.has(published_storage_max);
  if (is_published && item.has("storage_max"))
    item.refuse(fmt::format("it has both storage_max and {}", published_storage_max));
  reservoirs::NetworkReservoir reservoir{
      .id = id_of(item["id"]),
      .local_inflow = series("local_inflow"),
      .benefit = series("benefit"),
      .storage_initial = item["storage_initial"].number(),
      .storage_min = storage_bound(item["storage_min"], periods, -unbounded),
      .storage_max = storage_bound(item[is_published ? published_storage_max : "storage_max"],
                                   periods, unbounded),
      .release_min = series("release_min", -unbounded),
      .release_max = series("release_max", unbounded)};
  if (item.has("storage_final")) reservoir.storage_final = item["storage_final"].number();
  if (item.has("releases_into")) {
    const std::string below = id_of(item["releases_into"]);
    const auto found = std::ranges::find(ids, below);
    if (found == ids.end())
      item["releases_into"].refuse("no reservoir has the id " + in_quotes(below),
                                   suggest(below, ids));
    reservoir.releases_into = found - ids.begin();
  }
  return reservoir;
}

Result run(const Value& request, RunControl& control) {
  const std::vector<Value> items = request["reservoirs"].items();
  if (items.empty()) request["reservoirs"].refuse("it has none");
  const std::size_t periods = request["periods"].count(1, 200'000 / items.size());
  std::vector<std::string> ids;
  for (const Value& item : items) {
    std::string id = id_of(item["id"]);
    if (std::ranges::count(ids, id) > 0) item["id"].refuse(in_quotes(id) + " is given twice");
    ids.push_back(std::move(id));
  }
  Timeline timeline;
  std::vector<reservoirs::NetworkReservoir> network;
  for (const Value& item : items) network.push_back(read_reservoir(item, periods, ids, timeline));

  const reservoirs::NetworkPlan plan = solve_network(network, periods, checkpoint_of(control));
  std::vector<Result> parts(items.size());
  for (std::size_t i = 0; i < items.size(); ++i) {
    parts[i].raw("id", items[i]["id"].json()).text("name", ids[i]);
    parts[i].numbers("release", plan.release[i]).numbers("storage", plan.storage[i]);
  }
  Result result;
  timeline.write(result);
  return result.number("objective", plan.objective)
      .rows("releases", plan.release)
      .objects("reservoirs", parts);
}

}  // namespace

Declaration reservoir_network_model() {
  return {"reservoir_network",
          "Finds the exact releases with the greatest linear benefit",
          {{"periods", "", "how many there are"},
           {"reservoirs",
            "",
            "in any order; storages and flows share one unit of volume",
            required,
            {{"id", "", "a number or text"},
             {"releases_into", "", "the id of the reservoir below", optional},
             {"local_inflow", any_unit, "series or number", "0"},
             {"benefit", "", "series or number: the worth of each unit released"},
             {"storage_initial", "", "at the start"},
             {"storage_final", "", "at the end", optional},
             {"storage_min", "", "series or number, at each period's end; null for none", "0"},
             {"storage_max", "", "the same; either series may leave out the last period", optional},
             {published_storage_max, "", "storage_max, as the four-reservoir problems name it",
              optional},
             {"release_min", "", "series or number; null for none", "0"},
             {"release_max", "", "series or number", optional},
             {"one_optimal_release", "", "a published answer, which is ignored", optional}}}},
          {time_field,
           {"objective", "", "the sum of benefit times release"},
           {"releases", "", "a series for each reservoir, in the request's order"},
           {"reservoirs",
            "",
            "in the same order",
            required,
            {{"id", "", "as given"},
             {"name", "", "the id as text"},
             {"release", any_unit, "series"},
             {"storage", any_unit, "series, at each period's end"}}}},
          R"({
  "periods": 3,
  "reservoirs": [
    {"id": 1, "releases_into": 2, "local_inflow": [3, 1, 0], "benefit": [1, 1.5, 2],
     "storage_initial": 4, "storage_final": 4, "storage_max": 6, "release_max": 3},
    {"id": 2, "benefit": [2, 1, 3], "storage_initial": 2, "storage_final": 2, "storage_max": 3}
  ]
})",
          run};
}

}  // namespace hymet::builtin
