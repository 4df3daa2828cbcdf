#include "service/datasets.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"
#include "formats/json_object.hpp"
#include "observations/coverage.hpp"
#include "observations/definition_options.hpp"
#include "observations/expiry.hpp"
#include "observations/ingest/ingest.hpp"
#include "service/keep.hpp"
#include "service/upkeep_turn.hpp"

namespace hymet {
namespace {

constexpr OptionSpec forget_option{"forget", "OPTION,...",
                                   "Load options to remember no longer, such as scale"};

constexpr OptionSpec keep_option{"keep", "DURATION",
                                 "Let 'hymet expire' destroy rows older than this; or forever"};
constexpr OptionSpec reopen_option{"reopen", "",
                                   "Take the expired days that have been loaded again as whole"};

Micros read_keep(std::string_view text) {
  if (const auto keep = parse_keep(text)) return *keep;
  throw Error(Fault::usage, fmt::format("--keep {} is not a clear length of time", in_quotes(text)),
              std::string(keep_remedy));
}

std::string keep_text(const Definition& definition) {
  return definition.keep != 0 ? format_duration(definition.keep) : "";
}

std::string utc_date(Time time) { return format_time(Time::date(utc_day(time))); }

/// What `ls` and `show` both say, as text; empty where there is none.
struct Outline {
  Outline(const Table& table, const Dataset& dataset) {
    const Definition& definition = *dataset.definition;
    const Coverage coverage = coverage_of(table, dataset);
    const Zone days = zone_of(definition);
    // A spreadsheet would take a bare offset for a formula.
    zone = is_letter(days.name()[0]) ? days.name() : "UTC" + days.name();
    stations = coverage.stations;
    if (definition.step != 0) step = format_duration(definition.step);
    if (coverage.times.empty()) return;
    first = format_time(coverage.times.first, days);
    last = format_time(coverage.times.last, days);
  }

  std::string zone, step, first, last;
  std::uint64_t stations;
};

std::string_view type_name(ValueType type) { return type == ValueType::text ? "text" : "number"; }

JsonObject element_json(const Element& element) {
  JsonObject json;
  json.text("name", element.name).text("type", type_name(element.type)).text("unit", element.unit);
  json.text("kind", kind_name(element.kind));
  json.text("period", element.period != 0 ? format_duration(element.period) : "");
  JsonObject codes;
  for (const auto& [spelling, meaning] : element.codes) codes.text(spelling, meaning);
  return json.raw("codes", codes.finish());
}

std::string dataset_json(const Dataset& dataset, const Outline& outline) {
  const Definition& definition = *dataset.definition;
  JsonObject json;
  json.text("name", dataset.name).text("code", definition.code).text("zone", outline.zone);
  json.text("step", outline.step).count("stations", outline.stations).count("rows", dataset.rows);
  json.text("first", outline.first).text("last", outline.last);
  json.count("revision", dataset.stamp.revision);
  std::vector<JsonObject> expired;
  for (const TimeRange days : definition.expired) {
    expired.emplace_back().text("first", utc_date(days.first)).text("last", utc_date(days.last));
  }
  json.text("keep", keep_text(definition)).objects("expired", expired);
  std::vector<JsonObject> keys;
  for (const Key& key : definition.keys) {
    keys.emplace_back().text("name", key.name).text("type", type_name(key.type));
  }
  std::vector<JsonObject> elements;
  std::ranges::transform(definition.elements, std::back_inserter(elements), element_json);
  std::vector<JsonObject> options;
  for (const auto& [name, value] : definition.load_options) {
    options.emplace_back().text("name", name).text("value", value);
  }
  return json.objects("keys", keys)
      .objects("elements", elements)
      .objects("load_options", options)
      .finish();
}

std::string dataset_text(const Dataset& dataset, const Outline& outline) {
  const Definition& definition = *dataset.definition;
  std::string text;
  const auto add = [&text](std::string_view label, std::string_view value) {
    if (!value.empty()) add_line(text, fmt::format("{:<14}{}", label, value));
  };
  add("name", dataset.name);
  add("code", definition.code);
  add("zone", outline.zone);
  add("step", outline.step);
  add("stations", std::to_string(outline.stations));
  add("rows", std::to_string(dataset.rows));
  add("first", outline.first);
  add("last", outline.last);
  add("revision", std::to_string(dataset.stamp.revision));
  add("keep", keep_text(definition));
  if (const std::vector<TimeRange>& expired = definition.expired; !expired.empty()) {
    add("expired",
        fmt::format("{} to {} UTC{}", utc_date(expired.front().first),
                    utc_date(expired.back().last),
                    expired.size() > 1 ? fmt::format(", in {} stretches", expired.size()) : ""));
  }
  add("load options", trimmed(command_words(definition.load_options)));
  for (const Key& key : definition.keys) {
    add("key", fmt::format("{} ({})", key.name, type_name(key.type)));
  }
  for (const Element& element : definition.elements) {
    std::string line = describe(element);
    for (const auto& [spelling, meaning] : element.codes) {
      line += fmt::format("; {} is {}", spelling, meaning == "number" ? "a number" : meaning);
    }
    add("element", line);
  }
  return text;
}

void forget_load_options(const Options& options, Definition& definition) {
  std::vector<std::string> names;
  for (const auto& [name, value] : definition.load_options) names.push_back(name);
  for (const std::string& name : options.list(forget_option.name)) {
    if (std::ranges::count(names, name) == 0) {
      throw Error(Fault::usage, fmt::format("no option {} is remembered", in_quotes(name)),
                  suggest(name, names));
    }
    std::erase_if(definition.load_options, [&](const auto& entry) { return entry.first == name; });
  }
}

/// A new zone for output must not shift the times of the files that go on arriving. Returns whether
/// it had to remember the old one for them.
bool keep_input_zone(const Dataset& before, Definition& after) {
  const std::string& zone = before.definition->zone;
  const auto& remembered = before.definition->load_options;
  if (!before.has_instants || zone.empty() || zone == after.zone ||
      std::ranges::count(remembered, "input-tz", &Options::Entry::first) != 0) {
    return false;
  }
  after.load_options.emplace_back("input-tz", zone);
  return true;
}

}  // namespace

Reply list_datasets(const Store& store, Format format) {
  Listing listing(format, {"name", "code", "zone", "step", "stations", "rows", "elements", "first",
                           "last", "revision"});
  for (const Dataset& dataset : store.table->datasets()) {
    const Outline outline(*store.table, dataset);
    listing.text(dataset.name).text(dataset.definition->code).text(outline.zone).text(outline.step);
    listing.number(outline.stations).number(dataset.rows);
    listing.number(dataset.definition->elements.size());
    listing.text(outline.first).text(outline.last).number(dataset.stamp.revision);
  }
  return whole_reply(media_type(format), listing.whole());
}

Report show_dataset(const Store& store, std::string_view dataset) {
  const Dataset found = require_dataset(*store.table, dataset);
  const Outline outline(*store.table, found);
  return {dataset_text(found, outline), dataset_json(found, outline)};
}

std::vector<OptionSpec> set_dataset_options() {
  std::vector<OptionSpec> specs(definition_options.begin(), definition_options.end());
  specs.insert(specs.end(), {keep_option, reopen_option, forget_option});
  return specs;
}

Report set_dataset(Store& store, std::string_view dataset, const Options& options,
                   std::string_view user) {
  options.check_known(set_dataset_options());
  if (options.entries().empty()) {
    throw Error(Fault::usage, "nothing is given to set",
                "Give --tz, --code, --step, --unit, --kind, --keep, --reopen or --forget.");
  }
  std::optional<UpkeepTurn> turn;  // so that no more days expire meanwhile
  if (options.flag(reopen_option.name)) turn.emplace(store);
  const Dataset before = require_dataset(*store.table, dataset);
  Load load({}, before, store.scratch);
  load.action = "set";
  load.user = user;
  load.sources.push_back({std::string(trimmed(command_words(options.entries())))});
  forget_load_options(options, load.definition);
  apply_definition_options(options, load.definition);
  if (const auto keep = options.text(keep_option.name)) load.definition.keep = read_keep(*keep);
  if (turn) load.definition.expired = still_expired(*store.table, before);
  const bool kept_zone = keep_input_zone(before, load.definition);
  const bool changes = load.definition != *before.definition;
  const Revision revision = store.table->commit(load, Progress::silent()).commit.stamp.revision;
  std::string text = changes ? fmt::format("Changed {}, revision {}.", before.name, revision)
                             : fmt::format("{} is like that already.", before.name);
  if (kept_zone) {
    add_line(text, fmt::format("Times written without a zone are still read as {}; "
                               "--forget input-tz ends that.",
                               before.definition->zone));
  }
  return {text, JsonObject().text("dataset", before.name).count("revision", revision).finish()};
}

Report rename_dataset(Store& store, std::string_view dataset, std::string_view name,
                      std::string_view user) {
  const Dataset before = require_dataset(*store.table, dataset);
  store.table->rename(before, name, user);
  return {fmt::format("Renamed {} to {}.", before.name, name),
          JsonObject().text("dataset", name).text("was", before.name).finish()};
}

Report drop_dataset(Store& store, std::string_view dataset, const Options& options) {
  const Dataset doomed = require_dataset(*store.table, dataset);
  const bool confirmed = options.flag(yes_option.name);
  if (confirmed) store.table->drop(doomed);
  const std::string what =
      fmt::format("{}, with its {} and the history of its {}", doomed.name,
                  counted(doomed.rows, "row"), counted(doomed.stamp.revision, "revision"));
  JsonObject json;
  json.text("dataset", doomed.name).count("rows", doomed.rows);
  return {confirmed ? fmt::format("Dropped {}.", what)
                    : fmt::format("Would drop {}.\nNothing has changed; --yes destroys it.", what),
          json.raw("dropped", confirmed ? "true" : "false").finish()};
}

}  // namespace hymet
