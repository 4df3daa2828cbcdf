#include "observations/table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"

namespace hymet {

Dataset require_dataset(const Table& table, std::string_view name) {
  if (auto dataset = table.find(name)) return std::move(*dataset);
  std::vector<std::string> names;
  for (Dataset& dataset : table.datasets()) {
    if (!name.empty() && dataset.definition->code == name) return std::move(dataset);
    names.push_back(dataset.name);
  }
  throw Error(Fault::not_found, fmt::format("unknown dataset {}", in_quotes(name)),
              names.empty() ? "This store has no datasets. Load one with 'hymet load', or name "
                              "another store with --store."
                            : suggest(name, names));
}

AsOf parse_moment_of_writing(const Table& table, const Dataset& dataset, std::string_view option,
                             std::string_view text) {
  const auto time_of = [&](Revision revision) -> Micros {
    return revision == 0 ? 0 : table.log(dataset, revision - 1, revision).at(0).stamp.time;
  };
  const Revision newest = dataset.stamp.revision;
  // Digits alone are a revision, unless they are beyond the newest and spell a time.
  if (const auto revision = parse_count(text)) {
    if (*revision <= newest) return {*revision, time_of(*revision)};
    if (!parse_time(text)) {
      throw Error(Fault::usage, fmt::format("{} has no revision {}", dataset.name, *revision),
                  fmt::format("Its newest revision is {}.", newest));
    }
  }
  const Micros time = parse_instants(option, text, zone_of(*dataset.definition)).last.micros();
  Revision low = 0;
  for (Revision high = newest; low < high;) {
    const Revision middle = high - (high - low) / 2;
    if (time_of(middle) <= time) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return {low, time};
}

Zone zone_of(const Definition& definition) {
  return definition.zone.empty() ? Zone() : Zone::parse(definition.zone);
}

}  // namespace hymet
