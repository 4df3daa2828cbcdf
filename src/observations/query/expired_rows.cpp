#include "observations/query/expired_rows.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/time_text.hpp"
#include "observations/expiry.hpp"

namespace hymet {
namespace {

/// A `--from` whose first window has lost no row.
Time first_whole_time(const RowPlan& plan, Micros lead_in) {
  const Time kept = plan.definition().expired.back().last.next();
  const bool of_instants = plan.dataset.has_instants;
  const Time first = of_instants ? Time::instant(kept.micros() + lead_in)
                                 : Time::date(utc_day(kept) + lead_in / micros_per_day);
  Calendar calendar = plan.calendar;
  if (!calendar.has_windows()) return first;
  TimeWindow window = calendar.window_of(first, false);
  if (of_instants ? window.start < first.micros() : window.first_day < utc_day(first))
    window = calendar.after(window);
  return calendar.has_short_windows() ? Time::instant(window.end) : Time::date(window.first_day);
}

[[noreturn]] void throw_expired(const RowPlan& plan, TimeRange times, Micros lead_in = 0) {
  const auto gone = expired_within(plan.definition(), times);
  const Zone& zone = plan.calendar.zone();
  const Time first = gone.front().first;
  const Time end = gone.back().last.next();
  const std::string when = plan.dataset.has_instants
                               ? fmt::format("from {} until {}", format_time(first.next(), zone),
                                             format_time(end.next(), zone))
                               : fmt::format("from {} to {}", format_time(first),
                                             format_time(Time::date(utc_day(end) - 1)));
  throw Error(Fault::expired, fmt::format("rows of {} {} have expired", plan.dataset.name, when),
              fmt::format("For what is kept, ask with --from {}.",
                          format_time(first_whole_time(plan, lead_in), zone)));
}

bool has_rows(const RowPlan& plan, TimeRange times) {
  const Selection selection{plan.revision, plan.stations, times, {}, true};
  return !times.empty() && count_rows(plan.table, plan.dataset, selection, 1) > 0;
}

/// Whether each expired day within `times` has had rows loaded into that part of it since.
bool is_all_loaded_again(const RowPlan& plan, TimeRange times) {
  for (const TimeRange stretch : expired_within(plan.definition(), times)) {
    const std::int64_t last = utc_day(std::min(stretch.last, times.last));
    for (std::int64_t day = utc_day(std::max(stretch.first, times.first)); day <= last; ++day) {
      const TimeRange part{std::max(whole_day(day).first, times.first),
                           std::min(whole_day(day).last, times.last)};
      if (!is_loaded_again(plan.table, plan.dataset, day) || !has_rows(plan, part)) return false;
    }
  }
  return true;
}

class CheckedSource final : public RowSource {
 public:
  CheckedSource(std::unique_ptr<RowSource> source, const RowPlan& plan, TimeRange times)
      : source_(std::move(source)), plan_(plan), times_(times) {}

  bool produce(RowSink& sink) override {
    if (source_->produce(sink)) return true;
    refuse_expiry_since(plan_.table, plan_.dataset, times_);
    return false;
  }

 private:
  std::unique_ptr<RowSource> source_;
  const RowPlan& plan_;
  TimeRange times_;
};

}  // namespace

void refuse_expired_rows(const RowPlan& plan) {
  const TimeRange times = plan.bounds.rows.cover(plan.dataset);
  if (expired_within(plan.definition(), times).empty() || plan.stations.empty()) return;
  // The store as it was had these rows, and cannot be shown without them.
  if (plan.revision < plan.dataset.stamp.revision && !plan.latest) throw_expired(plan, times);
  const bool is_open = plan.latest || times.first == Time::earliest();
  const bool is_answered =
      is_open ? is_all_loaded_again(plan, {whole_day(utc_day(times.last)).first, times.last}) &&
                    has_rows(plan, times)
              : is_all_loaded_again(plan, times);
  if (!is_answered) throw_expired(plan, times);
}

void refuse_partial(const RowPlan& plan, std::span<const Period> periods, Micros lead_in) {
  for (const Period& period : periods) {
    const TimeRange times = period.cover(plan.dataset);
    if (!expired_within(plan.definition(), times).empty()) throw_expired(plan, times, lead_in);
  }
}

Time first_unbroken_time(const RowPlan& plan) {
  const TimeRange times = plan.bounds.rows.cover(plan.dataset);
  const auto gone = expired_within(plan.definition(), times);
  if (gone.empty()) return plan.dataset.span.first;
  if (!has_rows(plan, {gone.back().last.next(), times.last})) throw_expired(plan, times);
  return gone.back().last.next();
}

Answer unless_overtaken(Answer answer, const SharedPlan& plan, TimeRange times) {
  answer.open = [open = std::move(answer.open), plan, times](std::size_t part) {
    return std::make_unique<CheckedSource>(open(part), *plan, times);
  };
  return answer;
}

}  // namespace hymet
