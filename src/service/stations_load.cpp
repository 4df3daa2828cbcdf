#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/error.hpp"
#include "core/file.hpp"
#include "formats/binary/unpack.hpp"
#include "formats/escape.hpp"
#include "formats/json_object.hpp"
#include "formats/read_options.hpp"
#include "observations/history/join.hpp"
#include "service/stations.hpp"
#include "service/stations_table.hpp"

namespace hymet {
namespace {

constexpr auto options_of_load = std::to_array<OptionSpec>({
    {"degrees", "decimal|dm", "dm reads 3427 and 34.27 as 34 degrees 27 minutes"},
    {"valid-from", "TIME",
     "When the list came into force; earlier rows keep what was known before"},
    {"tz", "ZONE", "The zone of times of day that are written without one"},
    {"station-column", "C", "The column of ids"},
    {"rename", "A=B",
     "Read column A as B: name, lat, lon, height, region, basin, class or aliases"},
    {"on-conflict", "first|last", "Which row stands where two give a station different values"},
    encoding_option,
    hash_lines_option,
    skip_option,
    columns_option,
    layout_option,
    records_option,
    sheet_option,
    member_option,
});

constexpr std::size_t max_dated_values = 500;

enum class OnConflict : std::uint8_t { first, last, refuse };

struct Outcomes {
  Revision revision = 0;  ///< That of the stations afterwards.
  std::size_t added = 0;
  std::size_t changed = 0;
  std::size_t unchanged = 0;
  std::size_t joined = 0;    ///< Stations whose id became another's alias.
  std::size_t outdated = 0;  ///< Stations with an undated value that a dated one follows.
};

/// Applies the rows of one load within its commit.
class Merge {
 public:
  Merge(CatalogEdit& edit, OnConflict on_conflict) : edit_(edit), on_conflict_(on_conflict) {}

  Outcomes apply(std::span<const ListedStation> rows) {
    for (const ListedStation& row : rows) listed_ids_.emplace(row.file, row.id);
    for (const ListedStation& row : rows) apply(row);

    Outcomes outcomes{.revision = edit_.stamp().revision - (wrote_ ? 0 : 1), .joined = joined_};
    for (const auto& [id, touched] : touched_) {
      const std::optional<StationRecord> record = find_record(edit_, id);
      if (!record || record->id != id) continue;
      if (!touched.before) {
        ++outcomes.added;
      } else {
        ++(*touched.before == record->station() ? outcomes.unchanged : outcomes.changed);
      }
      if (touched.is_outdated) ++outcomes.outdated;
    }
    return outcomes;
  }

 private:
  struct Touched {
    std::optional<Station> before;
    bool is_outdated = false;
    /// The rows so far with the same time as the last.
    std::vector<const ListedStation*> rows;
  };

  void apply(const ListedStation& row) {
    const std::optional<StationRecord> stored = find_record(edit_, row.id);
    StationRecord record = stored.value_or(StationRecord(row.id));
    const auto [place, is_first] = touched_.try_emplace(record.id);
    Touched& touched = place->second;
    if (is_first && stored) touched.before = stored->station();
    if (!touched.rows.empty() && touched.rows[0]->from != row.from) touched.rows.clear();

    for (const std::string& alias : row.aliases) add_alias(record, alias, row);
    bool said_something = false;
    for (const Attribute attribute : all_attributes) {
      const std::string& value = row.values[static_cast<std::size_t>(attribute)];
      if (value.empty() || !stands(row, attribute, touched.rows)) continue;
      said_something = true;
      Timeline& timeline = record.timeline(attribute);
      timeline.state(row.from, value);
      if (timeline.entries().size() > max_dated_values) {
        throw Error(Fault::too_large,
                    fmt::format("{}: station {} has more than {} dated values of {}", row.place(),
                                in_quotes(row.id), max_dated_values, attribute_name(attribute)),
                    "Load a moving station's positions with its observations, by 'hymet load'.");
      }
      if (row.from == Time::earliest() && timeline.value_at(Time::latest()) != value) {
        touched.is_outdated = true;
      }
    }
    if (row.from != Time::earliest())
      touched.is_outdated = false;  // the list has the later word too
    if (said_something && on_conflict_ != OnConflict::last) touched.rows.push_back(&row);
    wrote_ = put_record(edit_, record) || wrote_;
  }

  /// Whether a row's value is to be taken, given the earlier rows for its station and time.
  bool stands(const ListedStation& row, Attribute attribute,
              std::span<const ListedStation* const> earlier) const {
    const auto index = static_cast<std::size_t>(attribute);
    for (const ListedStation* other : earlier) {
      if (other->values[index].empty()) continue;
      if (other->values[index] == row.values[index] || on_conflict_ == OnConflict::first)
        return false;
      throw Error(Fault::conflict,
                  fmt::format("station {} has {} {} in {}, but {} in {}", in_quotes(row.id),
                              attribute_name(attribute), in_quotes(other->values[index]),
                              other->place(), in_quotes(row.values[index]), row.place()),
                  "If it changed, date the rows in a column valid_from. Otherwise remove one, or "
                  "choose with --on-conflict first or last.");
    }
    return true;
  }

  void add_alias(StationRecord& record, const std::string& alias, const ListedStation& row) {
    if (alias == record.id || std::ranges::count(record.aliases, alias) > 0) return;
    const std::optional<StationRecord> owner = find_record(edit_, alias);
    if (listed_ids_.contains({row.file, alias}) || (owner && owner->id != alias)) {
      throw Error(
          Fault::conflict,
          fmt::format("{}: {} cannot be an alias of {}, since it names the station {}", row.place(),
                      in_quotes(alias), in_quotes(row.id), in_quotes(owner ? owner->id : alias)),
          "Remove the alias or, if they are one station, list it under one id.");
    }
    if (owner) {
      record.absorb(*owner);
      ++joined_;
    } else {
      record.add_alias(alias);
    }
  }

  CatalogEdit& edit_;
  OnConflict on_conflict_;
  std::set<std::pair<const StationFile*, std::string_view>> listed_ids_;
  std::map<std::string, Touched> touched_;
  std::size_t joined_ = 0;
  bool wrote_ = false;
};

/// One commit that moved rows to their stations' kept names.
struct JoinedRows {
  std::string dataset;
  Revision revision = 0;
  std::vector<JoinedName> names;
};

JoinedRows join_rows(Store& store, const std::string& dataset, std::string_view user) {
  constexpr int most_tries = 20;
  for (int tries = 1;; ++tries) {
    std::optional<Dataset> base = store.table->find(dataset);
    if (!base) return {};
    Load load({}, std::move(base), store.scratch);
    load.user = user;
    JoinedRows joined{dataset, 0, stage_join(load, *store.table, *store.stations->directory())};
    if (joined.names.empty()) return joined;
    try {
      joined.revision = store.table->commit(load, Progress::silent()).commit.stamp.revision;
      return joined;
    } catch (const Error& error) {
      if (error.fault() == Fault::conflict && tries < most_tries) continue;
      throw Error(error.fault(),
                  fmt::format("the list is stored, but the rows of {} are not joined yet: {}",
                              dataset, error.what()),
                  "Load the list again to finish.");
    }
  }
}

/// Adds a line for each dataset to `text`, and returns the JSON.
std::string report_joins(std::span<const JoinedRows> joins, std::string& text) {
  constexpr std::size_t most_shown = 5;
  std::vector<std::string> objects;
  for (const auto& [dataset, revision, names] : joins) {
    std::vector<std::string> shown;
    for (const auto& [emptied, kept] : names) {
      if (shown.size() < most_shown) {
        shown.push_back(fmt::format("{} to {}", in_quotes(emptied), in_quotes(kept)));
      }
      JsonObject json;
      json.text("dataset", dataset).count("revision", revision);
      objects.push_back(json.text("from", emptied).text("to", kept).finish());
    }
    if (names.size() > most_shown)
      shown.push_back(fmt::format("and {} more", names.size() - most_shown));
    text += fmt::format("Joined rows in {}, revision {}: {}.\n", dataset, revision,
                        fmt::join(shown, ", "));
  }
  return fmt::format("[{}]", fmt::join(objects, ","));
}

Report report_of(const Outcomes& outcomes, std::span<const JoinedRows> joins,
                 const std::set<std::string>& ignored_columns) {
  const std::size_t stations = outcomes.added + outcomes.changed + outcomes.unchanged;
  std::string text = fmt::format("{} station{}: {} new, {} changed, {} unchanged (revision {}).\n",
                                 stations, stations == 1 ? "" : "s", outcomes.added,
                                 outcomes.changed, outcomes.unchanged, outcomes.revision);
  if (outcomes.joined > 0) {
    text += fmt::format("Joined to another station, as its alias: {}.\n", outcomes.joined);
  }
  const std::string joined_rows = report_joins(joins, text);
  if (outcomes.outdated > 0) {
    text += fmt::format(
        "Still with a different, dated value today: {}. See 'hymet stations ls --periods', and "
        "change it with --valid-from.\n",
        outcomes.outdated);
  }
  std::vector<std::string> quoted;
  std::vector<std::string> in_json;
  for (const std::string& column : ignored_columns) {
    quoted.push_back(in_quotes(column));
    append_json_text(in_json.emplace_back(), column);
  }
  if (!quoted.empty()) text += fmt::format("Columns not used: {}.\n", fmt::join(quoted, ", "));
  return {
      text,
      fmt::format(
          R"({{"revision":{},"stations":{},"new":{},"changed":{},"unchanged":{},"joined":{},"joined_rows":{},"outdated":{},"ignored_columns":[{}]}})",
          outcomes.revision, stations, outcomes.added, outcomes.changed, outcomes.unchanged,
          outcomes.joined, joined_rows, outcomes.outdated, fmt::join(in_json, ","))};
}

/// The lists in the files, some of which may be compressed or archives.
std::vector<StationFile> unpacked(const Store& store, std::span<const StationFile> files,
                                  const Options& options) {
  Unpacker unpacker(options, store.config.limits, store.scratch);
  std::vector<StationFile> lists;
  for (const StationFile& file : files) {
    std::uint64_t bytes = 0;
    for (const ByteSource& list : unpacker.unpack({file.name, std::string_view(file.bytes)})) {
      bytes += list.size();
      if (bytes > StationFile::max_bytes) {
        throw Error(Fault::too_large,
                    fmt::format("{}, unpacked, is larger than a station list may be ({} MiB)",
                                in_quotes(file.name), StationFile::max_bytes >> 20),
                    "Choose the lists in it with --member, or load them in parts.");
      }
      lists.push_back({list.name(), std::string(list.read(0, list.size()).text())});
    }
  }
  return lists;
}

}  // namespace

StationFile read_station_file(const std::string& path) {
  const File input = File::open(path == "-" ? "/dev/stdin" : path, O_RDONLY);
  StationFile file{path, {}};
  std::string piece(std::size_t{1} << 18, '\0');
  while (const std::size_t count = input.read(piece)) {
    file.bytes.append(piece, 0, count);
    if (file.bytes.size() > StationFile::max_bytes) {
      throw Error(Fault::too_large,
                  fmt::format("{} is larger than a station list may be, {} MiB", in_quotes(path),
                              StationFile::max_bytes >> 20),
                  "Split it. If it holds observations, use 'hymet load'.");
    }
  }
  return file;
}

std::span<const OptionSpec> load_stations_options() { return options_of_load; }

Report load_stations(Store& store, std::span<const StationFile> files, const Options& options,
                     std::string_view user) {
  options.check_known(options_of_load);
  const auto choice = options.choice("on-conflict", {"first", "last"});
  const OnConflict on_conflict = choice ? static_cast<OnConflict>(*choice) : OnConflict::refuse;

  std::vector<ListedStation> rows;
  std::set<std::string> ignored_columns;
  const std::vector<StationFile> lists = unpacked(store, files, options);
  for (const StationFile& file : lists) {
    StationTable table = read_station_table(file, options, store.config.limits);
    std::ranges::move(table.rows, std::back_inserter(rows));
    ignored_columns.insert(table.ignored_columns.begin(), table.ignored_columns.end());
  }
  std::ranges::stable_sort(rows, {}, &ListedStation::from);

  Outcomes outcomes;
  if (store.require_room) store.require_room();
  store.catalog->write(Space::stations,
                       [&](CatalogEdit& edit) { outcomes = Merge(edit, on_conflict).apply(rows); });
  std::vector<JoinedRows> joins;
  for (const Dataset& dataset : store.table->datasets()) {
    JoinedRows joined = join_rows(store, dataset.name, user);
    if (!joined.names.empty()) joins.push_back(std::move(joined));
  }
  return report_of(outcomes, joins, ignored_columns);
}

}  // namespace hymet
