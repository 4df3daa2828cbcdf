#include "observations/ledger/due_days.hpp"

#include <algorithm>
#include <utility>

#include "core/time_text.hpp"
#include "observations/ledger/open_commit.hpp"
#include "observations/ledger/touches.hpp"

namespace hymet {

DueDays find_due_days(const Ledger& ledger, const Dataset& dataset, Micros now, std::size_t most) {
  DueDays due;
  if (dataset.definition->keep == 0) return due;
  const Micros limit = now - dataset.definition->keep;
  const Zone zone = zone_of(*dataset.definition);
  bool follows_due_day = false;
  visit_touched_days(ledger, [&](std::int64_t day, const Stamp& written) {
    Micros end = (day + 1) * micros_per_day;
    // West of Greenwich, a plain date lasts beyond the UTC day.
    if (dataset.has_dates) end = std::max(end, zone.to_utc(end).later);
    if (end > limit) return false;
    const bool is_due = written.time < limit;
    if (is_due) {
      due.days.push_back(day);
      if (!follows_due_day) due.stretches.push_back(whole_day(day));
      due.stretches.back().include(whole_day(day));
    }
    follows_due_day = is_due;
    return due.days.size() < most;
  });
  return due;
}

std::uint64_t count_rows(const Table& table, const Dataset& dataset, const DueDays& due) {
  std::uint64_t rows = 0;
  for (const TimeRange stretch : due.stretches) {
    rows += count_rows(table, dataset,
                       Selection{dataset.stamp.revision, dataset.stations->in_id_order(), stretch});
  }
  return rows;
}

void commit_expiry(LedgerEdit& ledger, Head head, const DueDays& due, const Erasure& erasure) {
  const auto [rows, erased, user] = erasure;
  Definition definition = *head.dataset.definition;
  const Time first = Time::date(due.days.front());
  const Time last = whole_day(due.days.back()).last;
  Commit commit{.action = std::string(expire_action),
                .user = std::string(user),
                .sources = {{"keep " + format_duration(definition.keep)}},
                .tally = {.rows = rows, .removed_rows = rows},
                .touched = {head.dataset.has_dates ? first : first.next(),
                            head.dataset.has_instants ? last : Time::date(due.days.back())}};
  append_to_log(ledger, head, commit);

  std::vector<TimeRange> all = std::exchange(definition.expired, {});
  std::ranges::transform(due.days, std::back_inserter(all), whole_day);
  std::ranges::sort(all, {}, &TimeRange::first);
  for (const TimeRange stretch : all) append_stretch(definition.expired, stretch);
  // Even if it reads the same: cache keys and running reads know an expiry by the new definition.
  head.definition_stamp = head.dataset.stamp;
  ledger.put(Page::definitions, ordered_key(head.definition_stamp.revision), serialize(definition));

  if (erased == Erased::all) forget_touches(ledger, due.days);
  head.dataset.rows -= rows;
  ledger.put_head(head);
}

}  // namespace hymet
