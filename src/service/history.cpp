#include "service/history.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/json_object.hpp"
#include "observations/history/listings.hpp"
#include "observations/history/undo.hpp"
#include "observations/history/withdrawal.hpp"
#include "service/query.hpp"

namespace hymet {
namespace {

constexpr OptionSpec since_option{"since", "TIME|REVISION",
                                  "Only what was written after this moment or revision"};

Revision parse_since(const Store& store, const Dataset& dataset, const Options& options) {
  const std::string text = options.text(since_option.name).value_or("0");
  return parse_moment_of_writing(*store.table, dataset, since_option.name, trimmed(text)).revision;
}

/// A slip of the hand must not withdraw a whole dataset.
void require_a_choice(const Options& options) {
  const auto narrows = [](const Options::Entry& entry) {
    return entry.first != "dry-run" && entry.first != tz_option.name &&
           entry.first != day_ends_option.name;
  };
  for (const auto& [name, value] : options.entries() | std::views::filter(narrows)) {
    if (value.find_first_not_of(" ,") != std::string::npos) continue;
    throw Error(Fault::usage, fmt::format("--{} is empty", name), "Give it a value.");
  }
  if (std::ranges::any_of(options.entries(), narrows)) return;
  throw Error(Fault::usage, "nothing is chosen to withdraw",
              "Choose with --station, --at, --from, --to, --elements or --where.");
}

Outcome commit_undo(Store& store, std::string_view dataset, Revision revision, Repeats repeats,
                    std::string_view user, Progress& progress) {
  constexpr int most_tries = 20;
  for (int tries = 1;; ++tries) {
    Load load({}, require_dataset(*store.table, dataset), store.scratch);
    load.user = user;
    stage_undo(load, *store.table, revision, repeats);
    try {
      return store.table->commit(load, progress);
    } catch (const Error& error) {
      if (error.fault() != Fault::conflict || tries == most_tries) throw;
    }
  }
}

}  // namespace

std::vector<OptionSpec> history_options() {
  std::vector<OptionSpec> specs(choice_options.begin(), choice_options.end());
  std::erase_if(specs, [](const OptionSpec& spec) {
    return std::ranges::count(station_filter_options, spec.name, &OptionSpec::name) != 0;
  });
  specs.insert(specs.end(), {day_ends_option, as_of_option, tz_option, format_option});
  return specs;
}

Reply history(const Store& store, std::string_view dataset, const Options& options,
              Format fallback) {
  options.check_known(history_options());
  const Format format = parse_format(options, fallback);
  const Dataset source = require_dataset(*store.table, dataset);
  const RowChoice choice(read_context(store), source, options);
  return {media_type(format), history_listing(*store.table, source, choice, format)};
}

std::vector<OptionSpec> changes_options() {
  std::vector<OptionSpec> specs = history_options();
  specs.insert(specs.begin(), since_option);
  return specs;
}

Reply changes(const Store& store, std::string_view dataset, const Options& options,
              Format fallback) {
  options.check_known(changes_options());
  const Format format = parse_format(options, fallback);
  const Dataset source = require_dataset(*store.table, dataset);
  if (!options.has(since_option.name)) {
    throw Error(Fault::usage, "--since is needed",
                fmt::format("Give a time, or a revision from 0 to {}.", source.stamp.revision));
  }
  const Revision since = parse_since(store, source, options);
  const RowChoice choice(read_context(store), source, options);
  if (since > choice.revision()) {
    throw Error(Fault::usage, "--since is after --as-of", "Give the earlier one as --since.");
  }
  return {media_type(format), changes_listing(*store.table, source, choice, since, format)};
}

std::vector<OptionSpec> log_options() { return {since_option, format_option}; }

Reply revision_log(const Store& store, std::string_view dataset, const Options& options,
                   Format fallback) {
  options.check_known(log_options());
  const Format format = parse_format(options, fallback);
  const Dataset source = require_dataset(*store.table, dataset);
  return {media_type(format), log_listing(*store.table, source, parse_since(store, source, options),
                                          zone_of(*source.definition), format)};
}

std::vector<OptionSpec> withdraw_options() {
  std::vector<OptionSpec> specs(choice_options.begin(), choice_options.end());
  specs.back().help = "Only these elements, rather than whole rows";
  specs.insert(
      specs.end(),
      {where_option, day_ends_option, tz_option, {"dry-run", "", "Count, and change nothing"}});
  return specs;
}

Report withdraw(Store& store, std::string_view dataset, const Options& options,
                std::string_view user, Progress& progress) {
  options.check_known(withdraw_options());
  require_a_choice(options);
  const Dataset source = require_dataset(*store.table, dataset);
  Load load({}, source, store.scratch);
  load.user = user;
  const Withdrawn chosen = stage_withdrawal(load, RowChoice(read_context(store), source, options),
                                            !options.has("elements"));
  const std::string what = fmt::format("{} in {} of {}", counted(chosen.cells, "value"),
                                       counted(chosen.rows, "row"), source.name);
  JsonObject json;
  json.text("dataset", source.name).count("rows", chosen.rows).count("withdrawn", chosen.cells);
  if (options.flag("dry-run")) {
    return {fmt::format("Would withdraw {}; nothing has changed.", what),
            json.raw("dry_run", "true").finish()};
  }
  if (chosen.rows == 0) {
    return {"No values match; nothing has changed.",
            json.count("revision", source.stamp.revision).finish()};
  }
  const Revision revision = store.table->commit(load, progress).commit.stamp.revision;
  return {fmt::format("Withdrew {0}, revision {1}.\nTo bring them back: hymet undo {2} {1}", what,
                      revision, source.name),
          json.count("revision", revision).finish()};
}

Report undo(Store& store, std::string_view dataset, std::string_view revision,
            const Options& options, std::string_view user, Progress& progress) {
  const auto target = parse_count(trimmed(revision));
  if (!target) {
    throw Error(Fault::usage, fmt::format("{} is not a revision", in_quotes(revision)),
                "Give its number, as 'hymet dataset log' shows it.");
  }
  const Repeats repeats = options.flag(anyway_option.name) ? Repeats::ignore : Repeats::refuse;
  const Commit commit = commit_undo(store, dataset, *target, repeats, user, progress).commit;
  const Tally& tally = commit.tally;
  const std::uint64_t changed = tally.added + tally.corrected;
  JsonObject json;
  json.text("dataset", dataset).count("revision", commit.stamp.revision).count("undoes", *target);
  json.count("changed", changed).count("unchanged", tally.unchanged);
  json.count("new_rows", tally.new_rows).count("removed_rows", tally.removed_rows);
  return {fmt::format("Undid revision {} of {}, as revision {}.\n"
                      "Cells: {} changed, {} unchanged. Rows: {} back, {} removed.",
                      *target, dataset, commit.stamp.revision, changed, tally.unchanged,
                      tally.new_rows, tally.removed_rows),
          json.finish()};
}

}  // namespace hymet
