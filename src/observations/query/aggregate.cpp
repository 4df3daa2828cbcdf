#include "observations/query/aggregate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"

namespace hymet {
namespace {

constexpr double radians_per_degree = std::numbers::pi / 180;

bool is_small(Int128 value) { return value == static_cast<std::int64_t>(value); }

void add_to(Decimal& sum, const Decimal& more) {
  const bool easy =
      sum.scale() == more.scale() && is_small(sum.mantissa()) && is_small(more.mantissa());
  sum = easy ? Decimal(sum.mantissa() + more.mantissa(), sum.scale()) : sum + more;
}

bool is_less(const Decimal& a, const Decimal& b) {
  return a.scale() == b.scale() ? a.mantissa() < b.mantissa() : a < b;
}

bool seeks_max(Function f) { return f == Function::max || f == Function::time_of_max; }
bool seeks_time(Function f) { return f == Function::time_of_max || f == Function::time_of_min; }

bool leads(Function function, const Partial& a, const Partial& b) {
  if (function == Function::first) return a.time < b.time;
  if (function == Function::last) return a.time >= b.time;
  if (is_less(a.value, b.value)) return !seeks_max(function);
  return is_less(b.value, a.value) ? seeks_max(function) : a.time < b.time;
}

/// The rows of one fold.
struct Values {
  CellSpan cells;
  std::size_t first;
  std::size_t end;

  /// The tag that most of the numbers probably share.
  Cell::Tag usual_tag() const {
    for (std::size_t row = first; row < end; ++row) {
      if (cells[row].is_plain_number() && cells[row].tag() != Cell::trace) return cells[row].tag();
    }
    return Cell::whole;
  }
  std::uint64_t count() const {
    std::uint64_t total = 0;
    for (std::size_t row = first; row < end; ++row) total += has_value_at(row) ? 1 : 0;
    return total;
  }
  bool has_value_at(std::size_t row) const { return has_value(cells[row], *cells.texts); }
  std::optional<Decimal> number_at(std::size_t row) const {
    return number_of(cells[row], *cells.texts);
  }
};

Partial fold_sum(const Values values) {
  const Cell::Tag tag = values.usual_tag();
  Partial others;
  Int128 sum = 0;
  std::uint64_t count = 0;
  for (std::size_t row = values.first; row < values.end; ++row) {
    const Cell cell = values.cells[row];
    if (cell.tag() == tag || cell.tag() == Cell::trace) [[likely]] {
      sum += cell.payload();
      ++count;
    } else if (const auto number = values.number_at(row)) {
      merge(Function::sum, others, {*number, 1});
    }
  }
  Partial result{{sum, Cell(tag).scale()}, count};
  if (others.count > 0) merge(Function::sum, result, others);
  return result;
}

/// `times` is null unless the time of the extreme is asked for.
Partial fold_extreme(Function function, const Values values, const Time* times) {
  const Cell::Tag tag = values.usual_tag();
  const std::int64_t sign = seeks_max(function) ? 1 : -1;
  const auto time_at = [times](std::size_t row) { return times != nullptr ? times[row] : Time(); };
  Partial result;
  std::int64_t best = std::numeric_limits<std::int64_t>::min();
  std::size_t best_row = values.first;
  std::uint64_t count = 0;
  for (std::size_t row = values.first; row < values.end; ++row) {
    const Cell cell = values.cells[row];
    if (cell.tag() == tag) [[likely]] {
      const std::int64_t score = cell.payload() * sign;
      best_row = score > best ? row : best_row;
      best = std::max(best, score);
      ++count;
    } else if (const auto number = values.number_at(row)) {
      merge(function, result, {*number, 1, time_at(row)});
    }
  }
  if (count > 0) {
    merge(function, result, {{Int128{best} * sign, Cell(tag).scale()}, count, time_at(best_row)});
  }
  return result;
}

Partial fold_edge(Function function, const Values values, const Time* times) {
  const std::uint64_t count = values.count();
  if (count == 0) return {};
  std::size_t row = function == Function::first ? values.first : values.end - 1;
  while (!values.has_value_at(row)) row = function == Function::first ? row + 1 : row - 1;
  const auto number = values.number_at(row);
  return {number.value_or(Decimal()), count, times[row], number ? Cell() : values.cells[row]};
}

/// East and north. Directions are nearly always whole degrees, which are looked up.
std::pair<double, double> unit_vector(Decimal degrees) {
  const auto of = [](double angle) {
    return std::pair(std::sin(angle * radians_per_degree), std::cos(angle * radians_per_degree));
  };
  static const auto whole = [&] {
    std::array<std::pair<double, double>, 361> table;
    for (std::size_t i = 0; i < table.size(); ++i) table[i] = of(static_cast<double>(i));
    return table;
  }();
  if (!is_small(degrees.mantissa()) || degrees.scale() < 0 || degrees.scale() > Cell::max_scale) {
    return of(degrees.to_double());
  }
  const auto mantissa = static_cast<std::int64_t>(degrees.mantissa());
  if (degrees.scale() == 0 && mantissa >= 0 && mantissa < std::ssize(whole)) return whole[mantissa];
  return of(static_cast<double>(mantissa) / static_cast<double>(powers_of_ten[degrees.scale()]));
}

Partial fold_directions(const Values values) {
  Partial result;
  for (std::size_t row = values.first; row < values.end; ++row) {
    const auto degrees = values.number_at(row);
    if (!degrees) continue;
    const auto [east, north] = unit_vector(*degrees);
    result.east += east;
    result.north += north;
    ++result.count;
  }
  return result;
}

/// North is 360, since reports use 0 for calm. Directions that cancel have no mean.
Cell mean_direction(const Partial& partial) {
  constexpr int places = 6;
  constexpr std::int64_t full_turn = 360 * powers_of_ten[places];
  if (std::hypot(partial.east, partial.north) < 1e-9 * static_cast<double>(partial.count))
    return {};
  const double degrees = std::atan2(partial.east, partial.north) / radians_per_degree;
  const std::int64_t turn = std::llround(degrees * static_cast<double>(powers_of_ten[places]));
  return Cell::number(turn <= 0 ? turn + full_turn : turn, places);
}

/// Rounds half away from zero to 15 significant digits, or keeps the sum's decimals if it has more.
Decimal mean_of(const Partial& partial) {
  const Int128 count = partial.count;
  const Int128 enough = count * powers_of_ten[14];
  const bool negative = partial.value.mantissa() < 0;
  Decimal sum = negative ? -partial.value : partial.value;
  if (sum.mantissa() == 0) return {};
  if (sum.mantissa() >= enough) sum = sum.trimmed();
  while (sum.mantissa() < enough) sum = {sum.mantissa() * 10, sum.scale() + 1};
  const Decimal mean((2 * sum.mantissa() + count) / (2 * count), sum.scale());
  return negative ? -mean : mean;
}

Cell number_cell(const Decimal& number, TextPool& texts) {
  const bool plain = number.mantissa() <= Cell::max_mantissa &&
                     number.mantissa() >= -Cell::max_mantissa && number.scale() >= 0 &&
                     number.scale() <= Cell::max_scale;
  return plain ? Cell::number(static_cast<std::int64_t>(number.mantissa()), number.scale())
               : texts.add_number(number);
}

/// Reads hours.minutes, in which 0.30 is half an hour; 0 for a cell that is no length.
Micros period_in(Cell cell) {
  constexpr std::int64_t most_hours = 1'000'000;
  if (!cell.is_plain_number() || cell.payload() <= 0) return 0;
  const std::int64_t unit = powers_of_ten[cell.scale()];
  const auto minutes = static_cast<std::int64_t>(Int128{cell.payload() % unit} * 100 / unit);
  return (std::min(cell.payload() / unit, most_hours) * 60 + minutes) * micros_per_minute;
}

bool covers(const Aggregates& aggregates, const Aggregate& aggregate, std::uint64_t count,
            Micros length, std::size_t stations) {
  if (count == 0 || aggregates.min_coverage == 0) return count > 0;
  const Micros interval = aggregate.function == Function::sum
                              ? std::max(aggregates.step, aggregate.period)
                              : aggregates.step;
  const Micros intervals = (length + interval / 2) / interval;
  const auto expected = static_cast<double>(intervals) * static_cast<double>(stations);
  return static_cast<double>(count) >= aggregates.min_coverage * expected - 1e-6;
}

/// A tenth is allowed for loggers that drift, and for a day on which the clocks change.
Micros shortest_interval(const Aggregate& sum) { return sum.period - sum.period / 10; }

/// Whether a sum's values may cover overlapping periods even if they come a step apart.
bool needs_each_time(const Aggregate& sum, Micros step) {
  return sum.own_period || shortest_interval(sum) > step;
}

/// For a function up to Function::count. Returns whether the summary was enough.
bool merge_summary(Function function, Partial& into, const Summary& summary) {
  if (summary.count == 0) return true;
  if (function == Function::min || function == Function::max) {
    const bool is_max = function == Function::max;
    if (!(is_max ? summary.has_max : summary.has_min)) return false;
    const Decimal value(is_max ? summary.max : summary.min, summary.scale);
    if (into.count == 0 || is_less(value, into.value) != is_max) into.value = value;
  } else {
    add_to(into.value, {summary.sum, summary.scale});
  }
  into.count += summary.count;
  return true;
}

}  // namespace

bool merge(Function function, Partial& into, const Partial& from) {
  if (from.count == 0) return false;
  const std::uint64_t count = into.count + from.count;
  bool takes_lead = into.count == 0;
  if (!takes_lead) {
    switch (function) {
      case Function::sum:
      case Function::mean:
      case Function::count_matches:
        add_to(into.value, from.value);
        break;
      case Function::vector_mean:
        into.east += from.east;
        into.north += from.north;
        break;
      case Function::count:
      case Function::count_rows:
        break;
      default:
        takes_lead = leads(function, from, into);
    }
  }
  if (takes_lead) into = from;
  into.count = count;
  return takes_lead;
}

Folder::Folder(const RowPlan& plan, const Aggregates& aggregates)
    : plan_(plan), aggregates_(aggregates), matches_(aggregates.list.size()) {}

void Folder::enter(Slice& slice) {
  slice_ = &slice;
  if (std::exchange(station_, slice.station()) != station_ && !previous_.empty()) restart();
  for (std::size_t i = 0; i < aggregates_.list.size(); ++i) {
    const Aggregate& aggregate = aggregates_.list[i];
    if (aggregate.test) aggregate.test->test(slice, slice.size(), matches_[i]);
    if (aggregate.function == Function::sum && (aggregate.period > 0 || aggregate.own_period)) {
      check_overlap(i);
    }
  }
}

void Folder::check_overlap(std::size_t aggregate) {
  const Aggregate& sum = aggregates_.list[aggregate];
  const Micros least = shortest_interval(sum);
  if (!needs_each_time(sum, aggregates_.step) &&
      spacing_of(slice_->span(), slice_->size()) >= sum.period) {
    return;
  }
  const CellSpan cells = slice_->field(sum.term);
  const std::span<const Time> times = slice_->times();
  const CellSpan periods = sum.own_period ? slice_->field(*sum.own_period) : cells;
  std::string keys;
  Time* previous = nullptr;
  for (std::size_t row = 0; row < times.size(); ++row) {
    if (!has_value(cells[row], *cells.texts)) continue;
    if (previous == nullptr || !plan_.keys.empty()) {
      slice_->spell_keys(row, keys);
      const auto series = previous_.try_emplace(keys, aggregates_.list.size(), no_time).first;
      previous = &series->second[aggregate];
    }
    const Time before = std::exchange(*previous, times[row]);
    const Micros apart = times[row].micros() - before.micros();
    // A tenth of a row's own period could hide whole shorter ones, so it is allowed only seconds.
    const Micros own = sum.own_period ? period_in(periods[row]) : 0;
    if (apart >= (own > 0 ? own - micros_per_minute / 2 : least)) continue;
    const std::string& name = plan_.terms[sum.term].field.name;
    const Zone& zone = plan_.calendar.zone();
    if (own > 0) {
      throw Error(Fault::usage,
                  fmt::format("{} cannot be summed, since its periods overlap: station {} has a "
                              "value at {}, and one at {} that covers {}",
                              in_quotes(name), in_quotes(plan_.dataset.stations->id(station_)),
                              format_time(before, zone), format_time(times[row], zone),
                              format_duration(own)),
                  "Sum the rows of one period, as in --where INTV=1.");
    }
    throw Error(
        Fault::usage,
        fmt::format("{} cannot be summed, since its periods overlap: each value covers {}, "
                    "but station {} has values at {} and {}",
                    in_quotes(name), format_duration(sum.period),
                    in_quotes(plan_.dataset.stations->id(station_)), format_time(before, zone),
                    format_time(times[row], zone)),
        fmt::format("Sum a total with a shorter period, or ask for last({0}) or max({0}).", name));
  }
}

bool Folder::fold_whole(std::size_t aggregate, Partial& into) {
  const Aggregate& what = aggregates_.list[aggregate];
  Summary summary;
  return what.function <= Function::count && slice_->summarise(what.term, summary) &&
         merge_summary(what.function, into, summary);
}

bool Folder::can_fold_digests() const {
  return std::ranges::all_of(aggregates_.list, [this](const Aggregate& what) {
    if (what.function == Function::count_rows) return true;
    if (what.function > Function::count) return false;
    if (what.function == Function::sum && needs_each_time(what, aggregates_.step)) return false;
    const Term& term = plan_.terms[what.term];
    return term.kind == Term::element && !term.quality;
  });
}

bool Folder::can_fold(const Digest& digest) const {
  return std::ranges::all_of(aggregates_.list, [&](const Aggregate& what) {
    return what.function != Function::sum || digest.spacing >= what.period;
  });
}

void Folder::fold(const Digest& digest, std::span<Partial> into) const {
  for (std::size_t i = 0; i < into.size(); ++i) {
    const Aggregate& what = aggregates_.list[i];
    if (what.function == Function::count_rows) {
      into[i].count += digest.rows;
    } else {
      merge_summary(what.function, into[i], digest.summaries[plan_.terms[what.term].column]);
    }
  }
}

Partial Folder::fold(std::size_t aggregate, std::size_t first, std::size_t end) {
  const Aggregate& what = aggregates_.list[aggregate];
  const Function function = what.function;
  if (function == Function::count_rows) return {.count = end - first};
  const Values values{slice_->field(what.term), first, end};
  switch (function) {
    case Function::sum:
    case Function::mean:
      return fold_sum(values);
    case Function::first:
    case Function::last:
      return fold_edge(function, values, slice_->times().data());
    case Function::vector_mean:
      return fold_directions(values);
    case Function::count:
      return {.count = values.count()};
    case Function::count_matches: {
      const std::uint8_t* matches = matches_[aggregate].data();
      const auto found = std::count(matches + first, matches + end, 1);
      return {{found, 0}, values.count()};
    }
    default:
      return fold_extreme(function, values,
                          seeks_time(function) ? slice_->times().data() : nullptr);
  }
}

void add_results(const Aggregates& aggregates, std::span<const Partial> partials,
                 const TextPool& texts, std::array<Micros, 2> lengths, std::size_t stations,
                 RowBuffer& out) {
  for (const auto [place, is_count] : aggregates.outputs) {
    const Aggregate& aggregate = aggregates.list[place];
    const Partial& partial = partials[place];
    const Function function = aggregate.function;
    if (is_count) {
      out.add(Cell::number(static_cast<std::int64_t>(partial.count), 0));
    } else if (!covers(aggregates, aggregate, partial.count, lengths.at(aggregate.is_total ? 1 : 0),
                       stations)) {
      out.add(seeks_time(function) ? time_cell(no_time) : Cell());
    } else if (seeks_time(function)) {
      out.add(time_cell(partial.time));
    } else if (function == Function::vector_mean) {
      out.add(mean_direction(partial));
    } else if (partial.text.is_pooled()) {
      out.add(out.texts().adopt(partial.text, texts));
    } else {
      out.add(
          number_cell(function == Function::mean ? mean_of(partial) : partial.value, out.texts()));
    }
  }
}

}  // namespace hymet
