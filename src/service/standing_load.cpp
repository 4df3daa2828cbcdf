#include "service/standing_load.hpp"

#include "core/zone.hpp"
#include "observations/ingest/layout.hpp"
#include "observations/ingest/settings.hpp"
#include "service/load.hpp"

namespace hymet {

std::vector<OptionSpec> standing_load_options() {
  std::vector<OptionSpec> specs(load_options().begin(), load_options().end());
  std::erase_if(specs, [](const OptionSpec& spec) { return spec.name == "dry-run"; });
  return specs;
}

void check_load_options(const Options& options) {
  const Settings settings(options, {});
  for (const std::string_view name : {"tz", "input-tz"}) {
    if (const auto zone = settings.text(name)) Zone::parse(*zone);
  }
  options.choice("on-conflict", {"first", "last", "keep"});
  rank_of_input({}, options);
}

Options overlay(const std::vector<Options::Entry>& standing, const Options& given) {
  Options options;
  for (const auto& [name, value] : standing) {
    if (!given.has(name)) options.add(name, value);
  }
  for (const auto& [name, value] : given.entries()) options.add(name, value);
  return options;
}

}  // namespace hymet
