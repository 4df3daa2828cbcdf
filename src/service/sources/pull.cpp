#include "service/sources/pull.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/background.hpp"
#include "core/bytes.hpp"
#include "core/checksum.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"
#include "formats/json_object.hpp"
#include "service/lease.hpp"
#include "service/load.hpp"
#include "service/sources/pulled_rows.hpp"
#include "service/standing_job.hpp"
#include "service/standing_load.hpp"
#include "service/stations.hpp"

namespace hymet {
namespace {

constexpr auto own_options = std::to_array<OptionSpec>({
    {"dataset", "NAME", "The dataset to copy into; by default the source's own name"},
    {"every", "DURATION", "Go on pulling at this interval"},
    {"cursor", "COLUMN", "A time or number that rises when a row is added or changed"},
    {"overlap", "DURATION|N", "How far behind the cursor's highest value each round reads"},
    {"recheck", "DURATION", "The time between comparisons of every row"},
});
constexpr OptionSpec all_option{"all", "", "Compare every row, whatever the cursor says"};

std::optional<Micros> duration_of(const Options& options, std::string_view name) {
  const auto text = options.text(name);
  if (!text) return std::nullopt;
  if (const auto duration = parse_duration(*text)) return duration;
  throw Error(Fault::usage, fmt::format("--{} {} is not a duration", name, in_quotes(*text)),
              "Write it as 90s, 5m or 1h.");
}

/// Unless told otherwise, reads that are brief are always whole, and long ones take a twentieth of
/// the time.
bool is_recheck_due(const PullMark& mark, std::optional<Micros> recheck, Micros now) {
  const Micros usual = mark.comparing < micros_per_second ? 0 : 20 * mark.comparing;
  return now < mark.compared_at || now - mark.compared_at >= recheck.value_or(usual);
}

bool is_station_table(const PulledRows& rows) {
  return rows.column("stcd") && rows.column("lgtd") && rows.column("lttd") && !rows.column("tm");
}

}  // namespace

std::vector<OptionSpec> standing_pull_options() {
  std::vector<OptionSpec> specs = standing_load_options();
  std::erase_if(specs, [](const OptionSpec& spec) {
    return std::ranges::count(
               std::array<std::string_view, 8>{"again", "columns", "encoding", "export", "layout",
                                               "name-pattern", "records", "skip"},
               spec.name) != 0;
  });
  specs.insert(specs.begin(), own_options.begin(), own_options.end());
  return specs;
}

std::vector<OptionSpec> pull_options() {
  std::vector<OptionSpec> specs = standing_pull_options();
  specs.insert(specs.begin() + own_options.size(),
               {all_option, {"again", "", "Load every row, even those that were pulled before"}});
  return specs;
}

void check_pull_options(const Options& options) {
  if (const auto dataset = options.text("dataset")) check_dataset_name(*dataset);
  if (duration_of(options, "every") == 0) {
    throw Error(Fault::usage, "--every cannot be 0", "Give an interval such as 1m.");
  }
  duration_of(options, "recheck");
  if (!parse_count(options.text("overlap").value_or(""))) duration_of(options, "overlap");
  check_load_options(options);
}

Pull::Pull(Store& store, const SqlSource& source, Options values, const Options& given,
           std::string user)
    : store_(store),
      source_(source),
      values_(std::move(values)),
      options_(overlay(source.config().pull, given)),
      user_(std::move(user)),
      dataset_(options_.text("dataset").value_or(source.config().name)) {
  given.check_known(pull_options());
  check_pull_options(options_);
  check_dataset_name(dataset_);
  source.check(values_);
  put_sized(id_, source.config().name);
  put_sized(id_, dataset_);
  for (const std::string& name : source.parameters()) put_sized(id_, values_.required(name));
  id_ = digest_of(id_);
}

Report Pull::run_once(Progress& progress) {
  // A cursor that was only guessed may not show a change, and there may be no later round.
  return run_round(options_.has("cursor"), {}, progress).report;
}

void Pull::run(const std::stop_token& stop) {
  const Micros every = duration_of(options_, "every").value();
  Notices notices;
  for (Micros next = steady_now(); rest(stop, std::max<Micros>(next - steady_now(), 0));) {
    next = steady_now() + every;
    try {
      const Round round = run_round(true, stop, Progress::silent());
      if (round.loaded != 0) log_line(trimmed(round.report.text));
      notices = {};
    } catch (const std::exception& failure) {
      notices.log(fmt::format("Cannot pull {}: {}", source_.config().name, in_words(failure)));
    }
    // These are for the first round alone.
    std::vector<Options::Entry> entries = options_.entries();
    std::erase_if(entries,
                  [](auto& entry) { return entry.first == "again" || entry.first == "all"; });
    options_ = overlay(entries);
  }
}

std::int64_t Pull::window_start(const PullMark& mark) const {
  constexpr std::uint64_t usual_count = 10'000;
  if (mark.kind == CursorKind::number) {
    const auto overlap =
        std::min<std::uint64_t>(options_.count("overlap").value_or(usual_count), INT64_MAX);
    std::int64_t since = 0;
    return __builtin_sub_overflow(mark.highest, overlap, &since) ? RowPrint::no_cursor : since;
  }
  // Reports arrive later after their own time than transactions commit after theirs.
  const Micros usual = lower_case(mark.column) == "tm" ? micros_per_day : micros_per_hour;
  // On a whole second or day, which no database rounds.
  const Micros unit = mark.kind == CursorKind::date ? micros_per_day : micros_per_second;
  return unit * floor_divide(mark.highest - duration_of(options_, "overlap").value_or(usual), unit);
}

Pull::Round Pull::run_round(bool trusts_cursor, const std::stop_token& stop, Progress& progress) {
  Lease lease(store_, "p" + id_);
  while (!lease.hold()) {
    if (!rest(stop, micros_per_second / 2)) return {};
  }
  const auto dataset = store_.table->find(dataset_);
  const bool starts_afresh = !dataset || options_.flag("again");
  PullLedger ledger(*store_.catalog, id_);
  if (dataset) ledger.use_dataset(dataset->id);
  if (starts_afresh) ledger.clear();
  const std::optional<PullMark> last = starts_afresh ? std::nullopt : ledger.mark();

  const SourceConfig& config = source_.config();
  const std::string query = digest_of(config.sql + '\0' + options_.text("cursor").value_or(""));
  const Micros now = store_.clock->now();
  const bool is_whole = !trusts_cursor || options_.flag(all_option.name) || !last ||
                        last->query != query || last->highest == RowPrint::no_cursor ||
                        is_recheck_due(*last, duration_of(options_, "recheck"), now);
  Round round;
  std::optional<SqlSource::LowerBound> bound;
  if (!is_whole) {
    round.since = window_start(*last);
    bound = {last->column, spell_cursor(last->kind, round.since)};
  }
  PulledRows rows(store_, options_.text("cursor"), round.since, source_.zone(), stop);
  const Micros began = steady_now();
  source_.read(values_, bound, rows);
  const Micros reading = steady_now() - began;
  const std::span<PulledRow> all = rows.finish();
  if (is_station_table(rows) && !options_.has("dataset")) return load_stations_from(rows, all);

  if (!starts_afresh) ledger.compare(round.since, all);
  round.read = all.size();
  round.loaded = std::ranges::count_if(all, [](const PulledRow& row) { return !row.is_known; });
  progress.begin("Loading", round.loaded);
  const std::vector<Report> loads = load_new(rows, all, ledger, stop, progress);
  if (stop.stop_requested()) return {};

  PullMark mark = is_whole ? rows.seen() : *last;
  mark.query = query;
  mark.highest = std::max(mark.highest, rows.seen().highest);
  if (is_whole) std::tie(mark.compared_at, mark.comparing) = std::pair(now, reading);
  if ((dataset || !loads.empty()) && mark != last) ledger.set_mark(mark);

  std::string& text = round.report.text;
  add_line(text,
           fmt::format("Pulled {} into {}: {} new or changed, of {}{}.", config.name, dataset_,
                       round.loaded, counted(round.read, "row"),
                       bound ? fmt::format(" with {} from {}", bound->column, bound->value) : ""));
  std::vector<std::string_view> reports;
  for (const Report& load : loads) {
    reports.push_back(load.json);
    for (const std::string_view line : split(trimmed(load.text), '\n')) add_line(text, line);
  }
  JsonObject json;
  json.text("source", config.name).text("dataset", dataset_);
  json.count("read", round.read)
      .count("loaded", round.loaded)
      .text("since", bound ? bound->value : "");
  round.report.json = json.raw("loads", fmt::format("[{}]", fmt::join(reports, ","))).finish();
  return round;
}

Options Pull::load_options_for(const PulledRows& rows) const {
  std::vector<Options::Entry> usual;
  if (const auto& zone = source_.config().tz) {
    const auto dataset = store_.table->find(dataset_);
    if (!dataset || dataset->definition->zone.empty()) usual.emplace_back("tz", *zone);
    usual.emplace_back("input-tz", *zone);
  }
  if (const auto valid = rows.column("ymdh"); valid && !rows.column("tm")) {  // ST_FORECAST_F
    usual.emplace_back("time-column", *valid);
    for (const std::string_view name : {"unitname", "plcd", "fymdh", "iymdh"}) {
      if (const auto key = rows.column(name)) usual.emplace_back("key", *key);
    }
  }
  Options given;
  for (const auto& [name, value] : options_.entries()) {
    if (std::ranges::count(load_options(), name, &OptionSpec::name) != 0) given.add(name, value);
  }
  return overlay(usual, given);
}

std::vector<Report> Pull::load_new(const PulledRows& rows, std::span<const PulledRow> all,
                                   PullLedger& ledger, const std::stop_token& stop,
                                   Progress& progress) {
  constexpr std::size_t load_bytes = 32U << 20;
  std::vector<Report> reports;
  std::string records;
  std::vector<RowPrint> prints;
  for (auto row = all.begin(); row != all.end() && !stop.stop_requested();) {
    records.clear();
    prints.clear();
    for (; row != all.end() && records.size() < load_bytes; ++row) {
      if (row->is_known) continue;
      rows.append_record(*row, records);
      prints.push_back(row->print);
    }
    if (prints.empty()) break;
    const LoadInput input{"source " + source_.config().name, std::string_view(records)};
    reports.push_back(load(store_, {dataset_, {input}, load_options_for(rows), user_}));
    ledger.use_dataset(require_dataset(*store_.table, dataset_).id);
    ledger.add(prints);
    progress.advance(prints.size());
  }
  return reports;
}

Pull::Round Pull::load_stations_from(const PulledRows& rows, std::span<const PulledRow> all) {
  StationFile file{"source " + source_.config().name};
  for (const PulledRow& row : all) {
    rows.append_record(row, file.bytes);
    if (file.bytes.size() <= StationFile::max_bytes) continue;
    throw Error(Fault::too_large, file.name + " has too many stations for one pull",
                "Select only the columns that are needed, or pull it in parts.");
  }
  if (all.empty()) return {.report = {"The source has no stations.", R"({"stations":0})"}};
  return {.report = load_stations(store_, {&file, 1}, {}, user_)};
}

}  // namespace hymet
