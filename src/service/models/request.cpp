#include "service/models/request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"
#include "formats/text_rows.hpp"
#include "observations/query/aggregate.hpp"
#include "observations/query/query.hpp"
#include "observations/query/row_plan.hpp"
#include "service/gaps.hpp"
#include "service/models/builtin/result.hpp"
#include "service/models/file_table.hpp"
#include "service/models/json.hpp"
#include "service/query.hpp"

namespace hymet {
namespace {

using Json = nlohmann::json;

[[noreturn]] void refuse(const std::string& cause, std::string remedy) {
  throw Error(Fault::bad_input, cause, std::move(remedy));
}

std::string option_text(std::string_view name, const Json& value) {
  if (value.is_string()) return value;
  if (value.is_number() || value.is_boolean()) return value.dump();
  refuse(fmt::format("{} needs a text, a number or a list of them", in_quotes(name)),
         "Give it a value, or leave it out.");
}

/// Members are named as a URL's parameters are, and a list repeats its option.
Options read_options(const Json& query, const std::vector<OptionSpec>& known) {
  Options options;
  for (const auto& [name, value] : query.get_ref<const Json::object_t&>()) {
    std::string option = name;
    std::ranges::replace(option, '_', '-');
    if (!value.is_array() || value.empty()) {
      options.add(option, option_text(name, value));
      continue;
    }
    for (const Json& item : value) options.add(option, option_text(name, item));
  }
  options.check_known(known);
  return options;
}

Options read_query(std::string_view json, const std::vector<OptionSpec>& known) {
  const Json query = Json::parse(json);
  if (query.contains("dataset")) return read_options(query, known);
  refuse("the query names no dataset",
         R"(Write it as {"dataset": "rain", "station": "57687", "elements": "PRE"}.)");
}

FileTable::Pairs take_pairs(Json& file, const std::string& name, std::string_view example) {
  FileTable::Pairs pairs;
  if (!file.contains(name)) return pairs;
  if (!file[name].is_object()) {
    refuse(fmt::format("{} needs an object", in_quotes(name)),
           fmt::format("Write it as {}.", example));
  }
  for (const auto& [key, value] : file[name].get_ref<const Json::object_t&>()) {
    pairs.emplace_back(key, option_text(key, value));
  }
  file.erase(name);
  return pairs;
}

FileTable read_file_query(std::string_view json) {
  Json file = Json::parse(json);
  if (file.is_string()) file = Json::object_t{{"name", file}};
  if (!file.contains("name"))
    refuse("the $file has no name", R"(Write it as {"$file": "curve.csv"}.)");
  FileTable table{.columns = take_pairs(file, "columns", R"({"level": "Z", "storage": "V"})"),
                  .where = take_pairs(file, "where", R"({"plant": "xiluodu"})")};
  std::vector<OptionSpec> known = file_table_options();
  known.insert(known.end(), {{"columns"}, {"where"}});
  table.options = read_options(file, known);
  return table;
}

std::vector<OptionSpec> table_options() {
  std::vector<OptionSpec> specs = query_options();
  std::erase_if(specs, [](const OptionSpec& spec) {
    return spec.name == "format" || spec.name == explain_option.name;
  });
  specs.push_back({"dataset"});
  return specs;
}

/// Without those that would drop or shuffle times.
std::vector<OptionSpec> series_options() {
  std::vector<OptionSpec> specs = table_options();
  std::erase_if(specs, [](const OptionSpec& spec) {
    return spec.name == "latest" || spec.name == "having" || spec.name == "order" ||
           spec.name == "limit" || spec.name == "label";
  });
  specs.push_back({"step"});
  return specs;
}

/// The one column after the time that is neither a key nor a companion of another.
std::size_t value_column(const Answer& answer, std::size_t time, const Definition& definition) {
  std::vector<std::size_t> places;
  for (std::size_t place = time + 1; place < answer.shown; ++place) {
    const std::string& name = answer.fields[place].name;
    const bool is_companion =
        !places.empty() && !definition.find_element(name) &&
        (name.ends_with("_state") ||
         (name.starts_with("count_") && answer.fields[places[0]].name.ends_with(name.substr(5))));
    const bool is_key = std::ranges::count(definition.keys, name, &Key::name) > 0;
    if (!is_key && !is_companion) places.push_back(place);
  }
  if (places.size() == 1) return places[0];
  refuse(fmt::format("a $series has one column of values, and this has {}", places.size()),
         R"(Name one in "elements" or "agg", or use $table.)");
}

/// The window that a row of `every` is labelled with. The label is in quotes.
TimeWindow window_named(Calendar& calendar, std::string_view label) {
  const WrittenTime time = parse_time(label.substr(1, label.size() - 2)).value();
  return calendar.window_of(time.offset ? Time::instant(time.local - *time.offset)
                                        : Time::date(floor_divide(time.local, micros_per_day)),
                            time.has_time_of_day);
}

/// Refuses the rows of `every` unless their labels name each window that the answer touches.
void check_windows(Calendar calendar, std::span<const std::string_view> labels,
                   const std::vector<Period>& touched) {
  const auto check_meet = [&](Micros from, Micros to) {
    const Micros unbounded = Time::latest().micros() / 4;
    if (from >= to || from < -unbounded || to > unbounded) return;
    refuse(fmt::format("this $series has no row from {} to {}",
                       format_time(Time::instant(from), calendar.zone()),
                       format_time(Time::instant(to), calendar.zone())),
           R"(Narrow "from" and "to", or use $table.)");
  };
  Micros reached = touched.front().instants.first.micros();
  for (const std::string_view label : labels) {
    const TimeWindow window = window_named(calendar, label);
    check_meet(reached, window.start);
    reached = window.end;
  }
  check_meet(reached, touched.back().instants.last.micros());
}

/// The window that rows stand for if each bears the first date of a month or a dekad, whose lengths
/// no dataset's step can state. The times are in quotes.
std::optional<std::string> uneven_window(std::span<const std::string_view> times) {
  const auto all_end_with = [&](std::initializer_list<std::string_view> days) {
    return std::ranges::all_of(times, [&](std::string_view time) {
      return time.size() == 12 && std::ranges::count(days, time.substr(9, 2)) > 0;
    });
  };
  if (times.size() < 2 || !all_end_with({"01", "11", "21"})) return std::nullopt;
  return all_end_with({"01"}) ? "1mo" : "dekad";
}

double in_hours(Micros length) { return static_cast<double>(length) / micros_per_hour; }

/// Notes what an aggregate's values stand for, which their times and unit do not show.
void note_aggregate(RowPlan& plan, const Options& options, std::string_view first_time,
                    builtin::Result& series) {
  const Aggregate aggregate = Aggregates(plan, options).list.front();
  const Micros step = plan.definition().step;
  Micros length = 0;
  if (options.has("every")) {
    const TimeWindow window = window_named(plan.calendar, first_time);
    length = window.end - window.start;
    if (!plan.calendar.has_short_windows() && !plan.dataset.has_dates)
      series.text("starts", format_time(Time::instant(window.start), plan.calendar.zone()));
  } else {
    length = parse_length("rolling", options.required("rolling"));
  }
  const Micros row_length = aggregate.period > 0 ? aggregate.period : step;
  switch (aggregate.function) {
    case Function::sum:
      if (length > row_length) series.flag("sums_times", true);
      if (options.text("by").value_or("station") != "station") series.flag("sums_stations", true);
      if (options.has("rolling")) series.number("covers_h", in_hours(length));
      break;
    case Function::count:
    case Function::count_matches:
    case Function::count_rows:
      series.text("unit", "count");
      break;
    default:
      if (row_length > 0) series.number("covers_h", in_hours(row_length));
  }
}

class Resolver {
 public:
  Resolver(const Store& store, SeriesForm form)
      : store_(store),
        context_(read_context(store)),
        is_annotated_(form == SeriesForm::annotated) {}

  std::optional<std::string> expand(std::string_view form, std::string_view query) {
    if (form == "$series") return series(read_query(query, series_options()));
    if (form == "$table") return table(plan(read_query(query, table_options())));
    if (form != "$file") return std::nullopt;
    FileTable file = read_file_query(query);
    file.wants_units = is_annotated_;
    return read_file_table(store_, file);
  }

 private:
  const Dataset& dataset(const Options& options) {
    const std::string name = options.required("dataset");
    if (!pinned_.contains(name)) pinned_[name] = require_dataset(*store_.table, name);
    return pinned_[name];
  }

  Answer plan(const Options& options) {
    return plan_query(context_, dataset(options), options, store_.scratch);
  }

  /// Without the revision, which would make every write a miss.
  std::string text(Answer answer) const {
    const auto stream = text_stream(std::move(answer), Format::json, Footer::omitted);
    std::string json;
    while (stream->read(json)) check_model_bytes(json.size(), context_.limits);
    return json;
  }

  std::string table(Answer answer) const {
    return canonical_json(text(std::move(answer)) + "]}", context_.limits);
  }

  std::string rows(Answer answer) const {
    const std::size_t header =
        TextRowWriter::header(Format::json, std::span(answer.fields).first(answer.shown)).size();
    return canonical_json(text(std::move(answer)).replace(0, header, "[") + ']', context_.limits);
  }

  /// A value's place is all that says its time, so no time may be absent, extra or repeated.
  std::string series(Options options) {
    if (options.has("agg") && !options.has("every") && !options.has("rolling")) {
      refuse("this $series has no times", R"(Add "every", as in "every": "1d", or use $table.)");
    }
    const Definition& definition = *dataset(options).definition;
    const bool has_even_step = definition.step > 0 && definition.step <= micros_per_day;
    if (is_annotated_ && has_even_step && options.has("agg") && !options.has("min-coverage")) {
      options.add("min-coverage", "1");
    }
    Answer answer = plan(options);
    const std::size_t time =
        std::ranges::find(answer.fields, FieldType::time, &Field::type) - answer.fields.begin();
    const std::size_t column = value_column(answer, time, definition);
    const Field field = answer.fields[column];
    const Zone zone = answer.zone;
    const std::vector<Period> touched = answer.periods;
    const std::string json = rows(std::move(answer));
    std::vector<std::string_view> times;
    std::vector<std::string_view> values;
    std::vector<std::string_view> before;
    for (const std::string_view row : json_items(json)) {
      std::vector<std::string_view> cells = json_items(row);
      if (!before.empty() && time > 0 && cells[0] != before[0]) {
        refuse(
            fmt::format("a $series is of one place, and this has {} and {}", before[0], cells[0]),
            R"(Name one in "station", or use $table.)");
      }
      if (!before.empty() && cells[time] == before[time]) {
        refuse(fmt::format("this $series has several rows for {}", cells[time]),
               R"(Choose one value of each key with "where", or use $table.)");
      }
      times.push_back(cells[time]);
      values.push_back(cells[column]);
      before = std::move(cells);
    }
    if (values.empty()) {
      refuse("this $series has no rows",
             definition.keys.empty()
                 ? "Check its station and times."
                 : "Check its station and times, and spell each key as 'hymet query' shows it.");
    }
    if (options.has("every")) {
      check_windows(RowPlan(context_, dataset(options), options).calendar, times, touched);
    } else if (const auto every = uneven_window(times);
               every && !has_even_step && !options.has("step")) {
      check_windows(Calendar(zone, {{"every", *every}}), times, touched);
    } else {
      check_steps(options, zone, before[0], times);
    }
    std::string list = fmt::format("[{}]", fmt::join(values, ","));
    if (!is_annotated_) return list;
    builtin::Result annotated;
    annotated.raw("time", fmt::format("[{}]", fmt::join(times, ",")));
    if (!field.unit.empty()) annotated.text("unit", field.unit);
    if (options.has("agg")) {
      RowPlan rows(context_, dataset(options), options);
      note_aggregate(rows, options, times[0], annotated);
    } else if (const auto place = definition.find_element(field.name)) {
      const Micros period = definition.elements[*place].period;
      if (period > 0) annotated.number("covers_h", in_hours(period));
    }
    return annotated.raw("values", list).finish();
  }

  void check_steps(const Options& options, const Zone& zone, std::string_view station,
                   std::span<const std::string_view> times) {
    const std::size_t count = times.size();
    const std::vector<OptionSpec> known = gaps_options();
    Options chosen;
    for (const auto& [name, value] : options.entries()) {
      const bool is_known = std::ranges::count(known, name, &OptionSpec::name) > 0;
      if (is_known && name != "elements") chosen.add(name, value);
    }
    // An open range means the dataset's span, up to now. Forecasts reach beyond that, and one issue
    // covers only a part of it.
    if (!options.has("last") && !options.has("at")) {
      const bool has_keys = !dataset(options).definition->keys.empty();
      const std::string last = json_text(times.back());
      const bool is_ahead = parse_instants("to", last, zone).last.micros() > context_.now;
      if (has_keys && !options.has("from")) chosen.add("from", json_text(times.front()));
      if ((has_keys || is_ahead) && !options.has("to")) chosen.add("to", last);
    }
    const std::string remedy =
        R"(Narrow "from" and "to", make even steps with "agg" and "every", or use $table.)";
    const std::string gaps = rows(plan_gaps(context_, dataset(options), chosen));
    for (const std::string_view row : json_items(gaps)) {
      const std::vector<std::string_view> cells = json_items(row);
      const auto& [id, from, to, expected] = std::tie(cells[0], cells[1], cells[2], cells[4]);
      if (id != station) continue;
      if (from != "null") {
        refuse(fmt::format("station {} has no row from {} to {}", id, from, to), remedy);
      }
      if (parse_count(expected) != count) {
        refuse(fmt::format("station {} gives {} where its step calls for {}", id,
                           counted(count, "row"), expected),
               remedy);
      }
    }
  }

  const Store& store_;
  ReadContext context_;
  bool is_annotated_;
  std::map<std::string, Dataset> pinned_;
};

}  // namespace

std::string resolve_request(const Store& store, std::string_view request, SeriesForm form) {
  Resolver resolver(store, form);
  return canonical_json(request, store.config.limits,
                        std::bind_front(&Resolver::expand, &resolver));
}

}  // namespace hymet
