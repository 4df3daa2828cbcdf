#include "service/models/save.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/decimal.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"
#include "observations/ingest/codes.hpp"
#include "observations/query/calendar.hpp"
#include "service/load.hpp"
#include "service/models/builtin/builtin.hpp"
#include "service/models/json.hpp"

namespace hymet {
namespace {

using builtin::Value;

constexpr auto specs = std::to_array<OptionSpec>({
    {"station", "ID", "The station to save the result's own series under; plants have their names"},
    {"issued", "TIME", "Save it as a forecast, under this value of the key 'issued'"},
    {"fields", "A,B=NAME", "The series to save, and any other names to give them; all by default"},
    {"start", "TIME", "The time of the first value, for a result that has no times"},
    {"step", "DURATION", "The time between its values, such as 1h"},
    {"tz", "ZONE", "The zone of a new dataset; by default the offset of the result's times"},
});

constexpr std::string_view issue_key = "issued";

[[noreturn]] void refuse(const std::string& cause, std::string remedy) {
  throw Error(Fault::usage, cause, std::move(remedy));
}

WrittenTime read_time(std::string_view option, const std::string& text) {
  if (const auto time = parse_time(text)) return *time;
  refuse(fmt::format("--{} {} is not a time", option, in_quotes(text)),
         "Write it as 2024-07-01 or 2024-07-01T08:00+08:00.");
}

struct Series {
  std::string station;  ///< Empty at the top of the result.
  std::string field;
  std::string unit;
  std::vector<std::string_view> values;
};

void find_series(const Value& object, const std::string& station, std::string_view any_unit,
                 std::vector<Series>& found) {
  for (const std::string& name : object.names()) {
    const Value member = object[name];
    if (!member.is_list() || member.json() == "[]" || name == "time") continue;
    if (member.json().find_first_of("{[\"tf", 1) == std::string_view::npos) {
      const std::string_view unit = member.field().unit;
      found.push_back({station, name, std::string(unit == builtin::any_unit ? any_unit : unit),
                       json_items(member.json())});
    } else if (station.empty() && member.json()[1] == '{') {
      for (const Value& item : member.items()) {
        if (!item.is_object() || !item["name"].is_text() || item["name"].text().empty()) continue;
        find_series(item, item["name"].text(), any_unit, found);
      }
    }
  }
}

class Saving {
 public:
  Saving(const Store& store, const SaveRequest& request) : options_(request.options) {
    check_dataset_name(request.dataset);
    if (const auto dataset = store.table->find(request.dataset)) known_ = dataset->definition;
    if (options_.has("start") != options_.has("step")) {
      refuse("--start and --step go together", "Give both.");
    }
    if (options_.has("step")) parse_length("step", options_.required("step"));
    for (const std::string_view name : {"start", "issued"}) {
      if (options_.has(name)) read_time(name, options_.required(name));
    }
    const bool has_issues = known_ && std::ranges::count(known_->keys, issue_key, &Key::name) > 0;
    if (known_ && has_issues != options_.has("issued")) {
      refuse(
          fmt::format("{} {} forecasts", request.dataset, has_issues ? "holds" : "does not hold"),
          has_issues ? "Give --issued TIME." : "Save forecasts in a dataset of their own.");
    }
    zone_ = options_.text("tz").value_or("");
    if (known_ && !known_->zone.empty()) zone_ = known_->zone;
  }

  /// Returns the rows as JSON records, and adds the options that load them unchanged.
  std::string rows(const Value& result, Options& loading) {
    std::vector<Series> series;
    find_series(result, "", result["unit"].is_text() ? result["unit"].text() : "", series);
    choose(series);
    const std::vector<std::string> times = read_times(result, series);
    drop_other_lengths(series, times.size());

    loading = {{"export", ""}, {"station-column", "station"}, {"time-column", "time"}};
    std::string issued;
    if (options_.has("issued")) {
      const Time time = moment("issued");  // which may settle the zone
      issued = format_time(time, zone());
      loading.add("key", std::string(issue_key));
    }
    if (!zone_.empty()) loading.add("tz", options_.text("tz").value_or(zone_));
    std::map<std::string, std::vector<const Series*>> stations;
    for (const Series& one : series) {
      std::vector<const Series*>& its_series = stations[one.station];
      if (std::ranges::count(its_series, one.field, &Series::field) > 0) {
        refuse(fmt::format("station {} would have two series named {}", in_quotes(one.station),
                           in_quotes(one.field)),
               "Give another --station, or other names in --fields.");
      }
      its_series.push_back(&one);
      describe(one, loading);
    }
    std::string json;
    for (const auto& [station, its_series] : stations) {
      for (std::size_t i = 0; i < times.size(); ++i) {
        builtin::Result row;
        row.text("station", station).text("time", times[i]);
        if (!issued.empty()) row.text(issue_key, issued);
        for (const Series* one : its_series) row.raw(one->field, one->values[i]);
        json += row.finish() + '\n';
      }
    }
    return json;
  }

  /// The series that were passed over, for the report.
  std::vector<std::string> unsaved;

 private:
  Zone zone() const { return Zone::parse(zone_.empty() ? "UTC" : zone_); }

  void take_zone(const WrittenTime& time) {
    if (!zone_.empty() || !time.offset) return;
    const Micros minutes = std::abs(*time.offset) / micros_per_minute;
    zone_ = fmt::format("{}{:02}:{:02}", *time.offset < 0 ? '-' : '+', minutes / 60, minutes % 60);
  }

  Time moment(std::string_view option) {
    const std::string text = options_.required(option);
    const WrittenTime time = read_time(option, text);
    if (!time.has_time_of_day) return Time::date(floor_divide(time.local, micros_per_day));
    take_zone(time);
    if (zone_.empty()) {
      refuse(fmt::format("--{} {} has no zone", option, in_quotes(text)),
             "Add an offset to it, or give --tz, as in --tz Asia/Shanghai.");
    }
    return parse_instants(option, text, zone()).first;
  }

  /// Leaves the series that are wanted, each with its station and its name in the dataset.
  void choose(std::vector<Series>& series) {
    std::map<std::string, std::string> wanted;
    std::vector<std::string> fields;
    for (const Series& one : series) fields.push_back(one.field);
    for (const std::string& item : options_.list("fields")) {
      const std::string field = item.substr(0, item.find('='));
      if (std::ranges::count(fields, field) == 0) {
        refuse(fmt::format("the result has no series {}", in_quotes(field)),
               suggest(field, fields));
      }
      wanted[field] = item.substr(item.find('=') + 1);
    }
    std::erase_if(
        series, [&](const Series& one) { return !wanted.empty() && !wanted.contains(one.field); });
    if (series.empty()) refuse("the result has no series to save", "Write it to a file with -o.");
    const bool has_plants =
        std::ranges::any_of(series, [](auto& one) { return !one.station.empty(); });
    for (Series& one : series) {
      if (!wanted.empty()) one.field = wanted[one.field];
      if (one.station.empty()) one.station = options_.text("station").value_or("");
      if (!one.station.empty()) continue;
      if (!has_plants) refuse("the result's series need a station", "Give --station ID.");
      unsaved.push_back(one.field + " (needs --station)");
    }
    std::erase_if(series, [](const Series& one) { return one.station.empty(); });
  }

  std::vector<std::string> read_times(const Value& result, const std::vector<Series>& series) {
    std::vector<std::string> times;
    if (result.has("time")) {
      if (options_.has("start"))
        refuse("the result has times of its own", "Leave out --start and --step.");
      for (const Value& time : result["time"].items()) times.push_back(time.text());
      const auto first = parse_time(times.empty() ? "" : times[0]);
      if (first) take_zone(*first);
      if (first && first->has_time_of_day && zone_.empty()) {
        refuse("the result's times have no zone",
               "Give the request's times an offset, or give --tz, as in --tz Asia/Shanghai.");
      }
      return times;
    }
    if (!options_.has("start")) {
      refuse("the result has no times",
             "Give --start and --step, or take one of the request's series from a dataset.");
    }
    const Time start = moment("start");
    const Micros step = parse_length("step", options_.required("step"));
    if (start.is_date() && step % micros_per_day != 0) {
      refuse("--start needs a time of day, for so short a step", "Write it as 2024-07-01T08:00.");
    }
    for (const Series& one : series) {
      if (one.values.size() == series[0].values.size()) continue;
      refuse(fmt::format("{} and {} differ in length", series[0].field, one.field),
             "Choose with --fields.");
    }
    if (step > 10'000 * 366 * micros_per_day / static_cast<Micros>(series[0].values.size())) {
      refuse("--step takes the series past the year 9999", "Give a shorter one.");
    }
    TimeWriter writer(zone());
    for (Micros time = start.micros(); times.size() < series[0].values.size(); time += step) {
      times.push_back(
          writer.text(start.is_date() ? Time::date(time / micros_per_day) : Time::instant(time)));
    }
    return times;
  }

  void drop_other_lengths(std::vector<Series>& series, std::size_t size) {
    std::erase_if(series, [&](const Series& one) {
      if (one.values.size() == size) return false;
      if (options_.has("fields")) {
        refuse(fmt::format("{} has {}, for {}", one.field, counted(one.values.size(), "value"),
                           counted(size, "time")),
               "Leave it out of --fields.");
      }
      const std::string note = one.field + " (not one value for each time)";
      if (std::ranges::count(unsaved, note) == 0) unsaved.push_back(note);
      return true;
    });
    if (series.empty()) refuse("no series of the result has one value for each time", "");
  }

  void describe(const Series& series, Options& loading) const {
    const auto add_once = [&](const std::string& name, const std::string& value) {
      if (std::ranges::count(loading.entries(), Options::Entry(name, value)) == 0)
        loading.add(name, value);
    };
    const auto place = known_ ? known_->find_element(series.field) : std::nullopt;
    const std::string stored = place ? known_->elements[*place].unit : "";
    if (!series.unit.empty() && stored.empty()) add_once("unit", series.field + '=' + series.unit);
    if (!series.unit.empty() && !stored.empty() && !builtin::is_same_unit(stored, series.unit)) {
      throw Error(Fault::conflict,
                  fmt::format("the dataset's {} is in {}, and the result's in {}", series.field,
                              stored, series.unit),
                  "Save it under another name, with --fields.");
    }
    if (!place && series.unit == builtin::depth_unit) add_once("kind", series.field + "=total");
    // A computed 9999 is a value, and no code.
    for (const std::string_view value : series.values) {
      if (value.find("99") == std::string_view::npos && !value.starts_with("327")) continue;
      const std::string plain = plain_spelling(value).value_or("");
      if (std::ranges::count(customary_codes(), plain, &CustomaryCode::spelling) == 0) continue;
      add_once("not-missing", series.field + ':' + plain);
    }
  }

  const Options& options_;
  std::shared_ptr<const Definition> known_;
  std::string zone_;
};

}  // namespace

std::span<const OptionSpec> save_options() { return specs; }

void check_save(const Store& store, const SaveRequest& request) { Saving(store, request); }

Report save_result(Store& store, const Model& model, std::string_view result,
                   const SaveRequest& request) {
  const bool is_own = model.declaration == nullptr;
  const std::string json =
      is_own ? canonical_json(result, store.config.limits) : std::string(trimmed(result));
  const builtin::FieldSpec declared{.members =
                                        is_own ? builtin::Fields() : model.declaration->result};
  const Value whole(json, declared, "the result");
  Saving saving(store, request);
  LoadRequest loading{.dataset = request.dataset, .user = request.user};
  const std::string rows = saving.rows(whole, loading.options);
  loading.inputs.push_back({"model " + model.config.name, std::string_view(rows)});
  Report report = load(store, loading);
  if (!saving.unsaved.empty()) {
    add_line(report.text, fmt::format("Not saved: {}.", fmt::join(saving.unsaved, ", ")));
  }
  report.json.pop_back();
  report.json += ',' + builtin::Result().texts("not_saved", saving.unsaved).finish().substr(1);
  return report;
}

}  // namespace hymet
