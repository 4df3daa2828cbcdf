#include "service/output/subject.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "observations/query/query.hpp"
#include "service/query.hpp"

namespace hymet::output {
namespace {

/// A name says nothing sure, since `as` can give any.
std::map<std::string, Meaning> meanings_of_aggregates(RowPlan& plan, const Options& options) {
  const Aggregates aggregates(plan, options);
  std::map<std::string, Meaning> meanings;
  for (std::size_t i = 0; i < aggregates.outputs.size(); ++i) {
    const Aggregate& aggregate = aggregates.list[aggregates.outputs[i].aggregate];
    Meaning& meaning = meanings[aggregates.fields[i].name];
    if (aggregates.outputs[i].is_count || aggregate.function == Function::count_matches) {
      meaning.function = Function::count;
      meaning.is_companion = aggregates.outputs[i].is_count &&
                             aggregate.function != Function::count &&
                             aggregate.function != Function::count_rows;
      continue;
    }
    meaning.function = aggregate.function;
    const Term& term = plan.terms[aggregate.term];
    if (term.kind == Term::element) meaning.element = &plan.definition().elements[term.place];
  }
  return meanings;
}

}  // namespace

Subject::Subject(const Store& store, const Dataset& dataset, const Options& options,
                 bool with_positions)
    : answer(with_positions
                 ? plan_placed_query(read_context(store), dataset, options, store.scratch)
                 : plan_query(read_context(store), dataset, options, store.scratch)),
      plan(std::make_shared<RowPlan>(read_context(store), dataset, options)),
      scratch(store.scratch),
      has_chosen_columns(options.has("elements") || options.has("agg")),
      is_aggregated_(options.has("agg")),
      is_reordered_(options.has("order")) {
  const std::string grouping = lower_case(trimmed(options.text("by").value_or("station")));
  if (grouping != "all") label = 0;
  if (grouping == "station") {
    directory_ = store.stations->directory(plan->as_of ? std::optional(plan->now) : std::nullopt);
  }
  if (!is_aggregated_ || options.has("every") || options.has("rolling"))
    time = column_named("time");
  for (const Key& key : plan->definition().keys) keys.push_back(column_named(key.name).value());
  for (const Element& element : plan->definition().elements) {
    if (element.axis == Axis::latitude) own_latitude_ = column_named(element.name);
    if (element.axis == Axis::longitude) own_longitude_ = column_named(element.name);
  }
  if (const auto length = options.text("rolling")) rolling_ = parse_length("rolling", *length);
  if (is_aggregated_) aggregates_ = meanings_of_aggregates(*plan, options);
}

std::optional<std::size_t> Subject::column_named(std::string_view name) const {
  const auto found = std::ranges::find(fields(), name, &Field::name);
  return found == fields().end() ? std::nullopt : std::optional(found - fields().begin());
}

std::vector<std::size_t> Subject::value_columns() const {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < answer.shown; ++column) {
    if (column == label || column == time || std::ranges::count(keys, column) > 0) continue;
    columns.push_back(column);
  }
  return columns;
}

Meaning Subject::meaning(std::size_t column) const {
  const std::string& name = answer.fields[column].name;
  if (is_aggregated_) return aggregates_.contains(name) ? aggregates_.at(name) : Meaning();
  const auto place = plan->definition().find_element(name);
  return {place ? &plan->definition().elements[*place] : nullptr};
}

Place Subject::place(const Rows& rows, std::size_t row) const {
  const auto number = [&](std::optional<std::size_t> column) {
    if (!column) return std::optional<Decimal>();
    return number_of(rows.fields[*column][row], *rows.fields[*column].texts);
  };
  Place found{nullptr, number(own_latitude_), number(own_longitude_)};
  const CellSpan& ids = rows.fields[0];
  if (const Station* station =
          directory_ ? directory_->find(ids.texts->entry(ids[row])) : nullptr) {
    // Aggregates without windows are placed where the station was when their stretch ended.
    const Time end = std::min(plan->bounds.rows.instants.last, plan->dataset.span.last);
    const Time when = time ? time_in(rows.fields[*time][row]) : end;
    found.station = &station->period_at(when, plan->whereabouts.zone()).attributes;
    if (!found.latitude || !found.longitude) {
      found.latitude = found.station->latitude;
      found.longitude = found.station->longitude;
    }
  }
  if (!found.latitude || !found.longitude) return {found.station};
  if (*found.longitude > Decimal(180, 0)) *found.longitude += Decimal(-360, 0);
  return found;
}

TimeWindow Subject::window(Time label_time) {
  Calendar& calendar = plan->calendar;
  const TimeWindow opened = calendar.window_of(label_time, false);
  if (calendar.label(opened) == label_time) return opened;
  return calendar.window_of(Time::instant(opened.start), true);
}

Interval Subject::interval(Time label_time) {
  if (rolling_ == 0) {
    const TimeWindow found = window(label_time);
    if (plan->dataset.has_instants) return {found.start, found.end};
    return {found.first_day * micros_per_day, found.end_day * micros_per_day};
  }
  const Micros at = label_time.micros();
  const bool is_date = label_time.is_date();
  const Micros length =
      is_date ? -floor_divide(-rolling_, micros_per_day) * micros_per_day : rolling_;
  if (plan->calendar.labels_start()) return {at, at + length};
  const Micros end = is_date ? at + micros_per_day : at;
  return {end - length, end};
}

void Subject::sort_into_series(std::string_view format) {
  if (!time) {
    throw Error(Fault::usage, fmt::format("{} needs times, and these aggregates have none", format),
                "Give --every, as in --every 1d, or choose another format.");
  }
  if (keys.empty() && !is_reordered_) return;
  std::vector<SortField> order;
  if (label) order.push_back({*label, false});
  for (const std::size_t key : keys) order.push_back({key, false});
  order.push_back({*time, false});
  answer = ordered(std::move(answer), std::move(order), std::nullopt, scratch);
}

std::string Subject::series_name(const Rows& rows, std::size_t row) const {
  const auto text = [&](std::size_t column) {
    return value_text(rows.fields[column][row], *rows.fields[column].texts);
  };
  std::string name = label ? text(*label) : "all";
  for (const std::size_t key : keys) name.append("/").append(text(key));
  return name;
}

void Subject::read_series(const std::function<void(std::size_t, const Rows&)>& take) const {
  std::vector<std::size_t> columns = keys;
  if (label) columns.push_back(*label);
  std::vector<Cell> current(columns.size());
  TextPool current_texts;
  std::size_t count = 0;
  std::vector<CellSpan> stretch;
  const auto continues = [&](const Rows& rows, std::size_t row) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const CellSpan& span = rows.fields[columns[i]];
      if (compare(span[row], *span.texts, current[i], current_texts) != 0) return false;
    }
    return count > 0;
  };
  read_rows(answer, [&](const Rows& rows) {
    const bool is_uniform = std::ranges::all_of(
        columns, [&](std::size_t column) { return rows.fields[column].stride == 0; });
    for (std::size_t first = 0, end = 0; first < rows.size; first = end) {
      if (!continues(rows, first)) {
        ++count;
        current_texts.clear();
        for (std::size_t i = 0; i < columns.size(); ++i) {
          const CellSpan& span = rows.fields[columns[i]];
          current[i] = current_texts.adopt(span[first], *span.texts);
        }
      }
      end = is_uniform ? rows.size : first + 1;
      while (end < rows.size && continues(rows, end)) ++end;
      stretch.assign(rows.fields.begin(), rows.fields.end());
      for (CellSpan& span : stretch) span.cells += first * span.stride;
      take(count - 1, {end - first, stretch});
    }
  });
}

void read_rows(const Answer& answer, const std::function<void(const Rows&)>& take) {
  // It is full every few thousand rows, so that a source ends its transaction.
  struct Sink final : RowSink {
    explicit Sink(const std::function<void(const Rows&)>& taker) : pass_on(taker) {}
    void take(const Rows& rows) override {
      cells += rows.size * rows.fields.size();
      pass_on(rows);
    }
    bool full() const override { return cells >= 32 << 10; }

    const std::function<void(const Rows&)>& pass_on;
    std::size_t cells = 0;
  } sink(take);
  for (std::size_t part = 0; part < answer.parts; ++part) {
    const auto source = answer.open(part);
    for (bool more = true; more; sink.cells = 0) more = source->produce(sink);
  }
}

double noted_double_or(Cell cell, const TextPool& texts, double blank) {
  const auto number = number_of(cell, texts);
  return number ? number->to_double() : blank;
}

std::unique_ptr<Stream> file_stream(File file) {
  return make_stream([file = std::move(file), offset = std::uint64_t{0}](std::string& out) mutable {
    constexpr std::size_t piece_bytes = 256 << 10;
    const std::size_t start = out.size();
    out.resize(start + piece_bytes);
    const std::size_t count = file.read_at(offset, std::span(out).subspan(start));
    out.resize(start + count);
    offset += count;
    return count == piece_bytes;
  });
}

}  // namespace hymet::output
