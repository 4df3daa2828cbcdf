// The families that are queries of a dataset.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "core/time_text.hpp"
#include "http/music/adaptors.hpp"
#include "http/music/families.hpp"
#include "observations/query/query.hpp"
#include "service/freshness.hpp"
#include "service/query.hpp"

namespace hymet::http::music {
namespace {

std::optional<Dataset> find_dataset(const Store& store, const std::string& code) {
  if (auto dataset = store.table->find(code)) return dataset;
  for (Dataset& dataset : store.table->datasets()) {
    if (dataset.definition->code == code) return std::move(dataset);
  }
  return std::nullopt;
}

/// A dataset at one revision, and the options that choose its stations.
class Source {
 public:
  Source(const Store& store, Parameters& parameters, const std::string& data_code)
      : store_(&store), key_(start_key(store, "music")) {
    store.catalog->read(Space::stations,
                        [&](const CatalogView& view) { key_.add(view.stamp().id); });
    for (const auto& [name, value] : parameters.all()) key_.add(name).add(value);
    const bool is_national = pin(data_code);
    options = parse_places(store, parameters);
    options.add("tz", "UTC");
    choose_stations(StationChoice(parameters));
    if (is_national) options.add("where", "Station_levl in ('011','012','013','11','12','13')");
    key_.add(is_national ? 1 : 0);
  }

  const Definition& definition() const { return *dataset_.definition; }
  bool holds_dates() const { return dataset_.has_dates && !dataset_.has_instants; }

  /// As the dataset's rows have them. MUSIC writes a plain date as its midnight.
  TimeRange times_in(Span span) const {
    if (!holds_dates()) return {Time::instant(span.first), Time::instant(span.last)};
    return {Time::date(floor_divide(span.first - 1, micros_per_day) + 1),
            Time::date(floor_divide(span.last, micros_per_day))};
  }

  /// Refuses a column that the rows cannot have.
  void check(const Column& column) const {
    const std::string& field = column.field;
    if (field == "station" || field == "time" || attribute_named(field) || is_key(field)) return;
    try {
      definition().require_element(field);
    } catch (const Error& error) {
      throw Failure(ReturnCode::unknown_element, error.what(), error.remedy());
    }
  }
  bool is_key(const std::string& field) const {
    return std::ranges::count(definition().keys, field, &Key::name) != 0;
  }

  /// Hands the query the filters on stored values, which let it skip rows unread.
  void take_filters(Shape& shape) {
    std::erase_if(shape.filters, [&](const Shape::Filter& filter) {
      const auto& [column, range] = filter;
      if (column.part != Column::whole) return false;
      check(column);
      options.add("where", range.condition(column.field,
                                           definition().find_element(column.field).has_value()));
      return true;
    });
  }

  Answer plan(TimeRange times) const {
    Options all = options;
    all.add("from", format_time(times.first));
    all.add("to", format_time(times.last));
    return plan_query(read_context(*store_), dataset_, all, store_->scratch);
  }

  /// Changes with any write to the days around the span.
  KeyBuilder key(Span span) const {
    const TimeRange days{Time::instant(span.first - micros_per_day),
                         Time::instant(span.last + micros_per_day)};
    return KeyBuilder(key_)
        .add(dataset_.definition_id)
        .add(holds_dates() ? 1 : 0)
        .add(store_->table->newest(dataset_, dataset_.stamp.revision, days));
  }

  Options options;

 private:
  /// Returns whether the code is the `_N` twin of the dataset, which has only national stations.
  bool pin(const std::string& data_code) {
    const std::string code = stored_code(*store_, data_code);
    auto found = find_dataset(*store_, code);
    const bool is_twin = !found && code.ends_with("_N");
    if (is_twin)
      found = find_dataset(*store_, stored_code(*store_, code.substr(0, code.size() - 2)));
    dataset_ = found ? std::move(*found) : require_dataset(*store_->table, code);
    return is_twin;
  }

  /// Scripts keep long lists of stations, so one that is unknown just has no rows.
  void choose_stations(const StationChoice& choice) {
    if (choice.is_everything()) return;
    const auto offer = [&](const std::string& id) {
      if (choice.is_in_range(id) &&
          (dataset_.stations->find(id) || !store_->stations->names_of(id).empty())) {
        options.add("station", quoted_name(id));
      }
    };
    if (choice.ids.empty()) std::ranges::for_each(dataset_.stations->ids(), offer);
    std::ranges::for_each(choice.ids, offer);
    if (!options.has("station")) throw_no_rows("the dataset has none of these stations");
  }

  const Store* store_;
  KeyBuilder key_;
  Dataset dataset_;
};

/// Turns `elements` and `statEles` into the options of a query that aggregates.
class Statistics {
 public:
  Statistics(Source& source, Shape& shape) : source_(source), shape_(shape) {}

  /// Returns whether the groups are windows of time.
  bool group() {
    std::set<Column::Part> time_parts;
    std::vector<Column> others;
    bool is_by_station = false;
    for (const Column& column : shape_.shown) {
      source_.check(column);
      if (column.field == "time") {
        time_parts.insert(column.part);
      } else if (column.field == "station") {
        is_by_station |= column.part != Column::blank;
        if (column.part == Column::blank) others.push_back(column);
      } else if (!source_.is_key(column.field)) {
        is_by_station |= column.field == attribute_field(Attribute::name);
        others.push_back(column);
      }
    }
    if (is_by_station) {
      describe_stations(others);
    } else {
      group_stations(others);
    }
    if (!time_parts.empty()) source_.options.add("every", window_of(time_parts));
    return !time_parts.empty();
  }

  /// Adds a column such as `MAX_TEM_Max`, and returns it.
  Column aggregate(const std::string& name) {
    const std::size_t mark = name.find('_');
    const std::string function = lower_case(name.substr(0, mark));
    constexpr std::array<std::string_view, 5> functions{"sum", "avg", "max", "min", "count"};
    if (mark == std::string::npos || std::ranges::count(functions, function) == 0) {
      throw Error(Fault::usage, fmt::format("{} is not a statistic", in_quotes(name)),
                  "Write SUM_, AVG_, MAX_, MIN_ or COUNT_ before an element's name.");
    }
    const Column subject = resolve(name.substr(mark + 1), &source_.definition());
    source_.check(subject);
    if (subject.part != Column::whole && function != "count") {
      throw Error(Fault::usage, fmt::format("{} can only be counted", in_quotes(subject.name)));
    }
    const bool counts_rows = subject.field == "station" || subject.field == "time";
    const std::string argument =
        counts_rows && function == "count" ? "*" : quoted_name(subject.field);
    return {name, compute(function, argument)};
  }

  Answer plan(TimeRange times) const {
    Answer answer = source_.plan(times);
    if (!label_.empty()) answer.fields[0].name = label_;
    return answer;
  }

 private:
  /// Returns the name of the field.
  std::string compute(std::string_view function, std::string_view argument) {
    std::string call = fmt::format("{}({})", function, argument);
    if (computed_.insert(call).second)
      source_.options.add("agg", call + " as " + quoted_name(call));
    return call;
  }

  void describe_stations(const std::vector<Column>& columns) {
    for (const Column& column : columns) {
      if (column.part == Column::blank) continue;
      const auto element = source_.definition().find_element(column.field);
      if (!element) {
        source_.options.add("elements", quoted_name(column.field));
        continue;
      }
      // A place that was loaded with each row, such as Cnty, or a ship's position.
      const Element& loaded = source_.definition().elements[*element];
      if (loaded.type != ValueType::text && loaded.axis == Axis::none) refuse(column);
      rename(column.field, compute("last", quoted_name(column.field)));
    }
  }

  void group_stations(const std::vector<Column>& columns) {
    if (columns.empty()) return source_.options.add("by", "all");
    if (columns.size() > 1) refuse(columns[1]);
    for (const Attribute attribute :
         {Attribute::region, Attribute::basin, Attribute::station_class}) {
      if (columns[0].field != attribute_field(attribute)) continue;
      label_ = columns[0].field;
      return source_.options.add("by", std::string(attribute_name(attribute)));
    }
    refuse(columns[0]);
  }

  void rename(const std::string& field, const std::string& new_field) {
    const auto update = [&](Column& column) {
      if (column.field == field) column.field = new_field;
    };
    std::ranges::for_each(shape_.shown, update);
    std::ranges::for_each(shape_.order, update, &Shape::Key::column);
  }

  static std::string window_of(const std::set<Column::Part>& parts) {
    if (parts == std::set{Column::year}) return "1y";
    if (parts == std::set{Column::year, Column::month}) return "1mo";
    if (parts == std::set{Column::year, Column::month, Column::day}) return "1d";
    throw Error(Fault::usage, "statistics cannot be grouped by these parts of the time",
                "Give Year, or Year,Mon, or Year,Mon,Day.");
  }

  [[noreturn]] static void refuse(const Column& column) {
    throw Error(Fault::usage,
                fmt::format("statistics cannot be grouped by {}", in_quotes(column.name)),
                "Give Station_Id_C with any facts of the station, or just one of Admin_Code_CHN, "
                "Basin_Code and Station_levl.");
  }

  Source& source_;
  Shape& shape_;
  std::set<std::string> computed_;
  std::string label_;  ///< The attribute that groups stations, if any.
};

class FirstTime final : public RowSink {
 public:
  void take(const Rows& rows) override { time = time_in(rows.fields[1][0]); }
  std::optional<Time> time;
};

}  // namespace

Plan plan_elements(const Store& store, Parameters& parameters, Interface interface) {
  Source source(store, parameters, parameters.required("dataCode"));
  const std::vector<Span> spans =
      interface.is_by_range ? std::vector{parse_time_range(parameters)} : parse_times(parameters);
  Shape shape = Shape::parse(parameters, &source.definition());
  source.take_filters(shape);
  for (const Column& column : shape.needed()) {
    source.check(column);
    source.options.add("elements", quoted_name(column.field));
  }
  std::vector<TimeRange> ranges;
  for (const Span span : spans) {
    if (const TimeRange times = source.times_in(span); !times.empty()) ranges.push_back(times);
  }
  if (ranges.empty()) throw_no_rows();

  // Listed times are read one after another, so their rows need no sorting by time.
  const bool is_by_time = shape.order.size() == 1 && !shape.order[0].descending &&
                          shape.order[0].column.part == Column::whole;
  if (!interface.is_by_range && (ranges.size() == 1 || is_by_time) && !shape.is_distinct) {
    shape.drop_order_by_time();
  }
  const auto plan_one = [source, ranges](std::size_t i) { return source.plan(ranges[i]); };
  return {shape.apply(concatenated(ranges.size(), plan_one), store.scratch),
          source.key({spans.front().first, spans.back().last})};
}

Plan plan_statistics(const Store& store, Parameters& parameters, Interface interface) {
  const bool is_rain = interface.family == Interface::rain;
  Source source(store, parameters,
                is_rain ? parameters.text("dataCode").value_or("SURF_CHN_MUL_HOR")
                        : parameters.required("dataCode"));
  const Span span = parse_time_range(parameters);
  TimeRange times = source.times_in(span);
  if (times.empty()) throw_no_rows();
  Shape shape = Shape::parse(parameters, &source.definition());
  source.take_filters(shape);
  if (!shape.filters.empty()) {
    throw Error(Fault::usage, fmt::format("statistics cannot choose their rows by {}",
                                          in_quotes(shape.filters[0].column.name)));
  }

  Statistics statistics(source, shape);
  if (statistics.group()) {
    // A query takes each window whole, even where the range ends inside it.
    source.options.add("where", fmt::format("time between {} and {}", format_time(times.first),
                                            format_time(times.last)));
  } else {
    shape.drop_order_by_time();
  }
  if (!is_rain) parameters.required("statEles");
  for (const std::string& name :
       is_rain ? split_list("SUM_PRE_1H,COUNT_PRE_1H") : parameters.list("statEles")) {
    shape.show(statistics.aggregate(name));
  }
  for (Shape::Key& key : shape.order) {
    const auto is_named = [&](const Column& column) {
      return lower_case(column.name) == lower_case(key.column.name);
    };
    const auto found = std::ranges::find_if(shape.shown, is_named);
    if (found != shape.shown.end()) key.column = *found;
  }
  for (ValueRange& range : parse_value_ranges(parameters, "statEleValueRanges")) {
    shape.filters.push_back({statistics.aggregate(range.name), std::move(range)});
  }

  // A query leaves out a total stamped at its very start, but a square bracket includes it.
  if (!source.holds_dates() && !span.is_open_at_start) times.first = Time::instant(span.first - 1);
  return {shape.apply(statistics.plan(times), store.scratch), source.key(span)};
}

std::optional<Time> latest_observation(const Store& store, Parameters& parameters, Span span) {
  const std::string data_code = parameters.required("dataCode");
  const std::string code = stored_code(store, data_code);
  if (!code.ends_with("_N") && !find_dataset(store, code)) return std::nullopt;
  Source source(store, parameters, data_code);
  source.options.add("elements", "station");
  source.options.add("latest", "");
  source.options.add("order", "time:desc");
  source.options.add("limit", "1");
  FirstTime newest;
  if (const TimeRange times = source.times_in(span); !times.empty()) {
    const Answer answer = source.plan(times);
    for (const auto rows = answer.open(0); rows->produce(newest);) {
    }
  }
  if (!newest.time) throw_no_rows();
  return newest.time;
}

}  // namespace hymet::http::music
