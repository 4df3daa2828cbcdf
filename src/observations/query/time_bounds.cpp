#include "observations/query/time_bounds.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"

namespace hymet {
namespace {

void refuse_pair(const Options& options, std::string_view one, std::string_view other) {
  if (!options.has(one) || !options.has(other)) return;
  throw Error(Fault::usage, fmt::format("--{} and --{} cannot be given together", one, other),
              "Give one of them.");
}

Period up_to(const Period& period) {
  return {{.last = period.instants.last}, {.last = period.dates.last}};
}

Period onwards(const Period& period) {
  return {{.first = period.instants.first}, {.first = period.dates.first}};
}

/// The `length` that ends with `period`, without its start.
Period last_of(const Period& period, Micros length) {
  const Time first_date =
      Time::date(floor_divide(period.dates.last.micros() - length, micros_per_day) + 1);
  return {{Time::instant(period.instants.last.micros() - length + 1), period.instants.last},
          {first_date, period.dates.last}};
}

}  // namespace

Time date_at(Micros utc, const Zone& zone) {
  return Time::date(floor_divide(zone.to_local(utc), micros_per_day));
}

TimeBounds parse_moment(std::string_view option, std::string_view text, Calendar& calendar) {
  text = trimmed(text);
  const TimeRange instants = parse_instants(option, text, calendar.zone());
  const WrittenTime written = parse_time(text).value_or(WrittenTime{});
  const std::int64_t number = floor_divide(written.local, micros_per_day);
  if (written.has_time_of_day) {
    const Period period{instants, {Time::date(number), Time::date(number)}};
    return {period, period};
  }
  const TimeWindow day = calendar.day(number);
  return {day.period(calendar.readings_close()), day.period(true)};
}

TimeBounds parse_time_bounds(const Options& options, Calendar& calendar, Micros now) {
  for (const std::string_view other : {"from", "to", "last"}) refuse_pair(options, "at", other);
  refuse_pair(options, "last", "from");
  if (const auto at = options.text("at")) return parse_moment("at", *at, calendar);

  TimeBounds bounds;
  const auto to = options.text("to");
  if (to) {
    const TimeBounds end = parse_moment("to", *to, calendar);
    bounds = {up_to(end.rows), up_to(end.totals)};
  }
  if (const auto last = options.text("last")) {
    const Micros length = parse_length("last", *last);
    const Period so_far{{.last = Time::instant(now)}, {.last = date_at(now, calendar.zone())}};
    return {last_of(to ? bounds.rows : so_far, length),
            last_of(to ? bounds.totals : so_far, length)};
  }
  if (const auto from = options.text("from")) {
    TimeBounds start = parse_moment("from", *from, calendar);
    TimeRange& totals = start.totals.instants;
    if (totals.first == totals.last) totals.first = Time::instant(totals.first.micros() + 1);
    if (to && start.rows.instants.first > bounds.rows.instants.last) {
      throw Error(Fault::usage,
                  fmt::format("--from {} is after --to {}", in_quotes(*from), in_quotes(*to)),
                  "Give the earlier time as --from.");
    }
    bounds = {bounds.rows.within(onwards(start.rows)), bounds.totals.within(onwards(start.totals))};
  }
  return bounds;
}

}  // namespace hymet
