#include "observations/expiry.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"

namespace hymet {

std::span<const TimeRange> expired_within(const Definition& definition, TimeRange times) {
  if (times.empty()) return {};
  return {std::ranges::lower_bound(definition.expired, times.first, {}, &TimeRange::last),
          std::ranges::upper_bound(definition.expired, times.last, {}, &TimeRange::first)};
}

RunVisitor::Next RowCounter::visit(Run& run) {
  const TimeRange span = run.span();
  rows_ += (span.last <= times_.last ? run.size() : run.lower_bound(times_.last.next())) -
           (span.first >= times_.first ? 0 : run.lower_bound(times_.first));
  return rows_ < enough_ ? Next::more : Next::pause;
}

std::uint64_t count_rows(const Table& table, const Dataset& dataset, const Selection& selection,
                         std::uint64_t enough) {
  RowCounter counter(selection.times, enough);
  ScanPosition position;
  while (counter.rows() < enough && table.scan(dataset, selection, position, counter)) {
  }
  return counter.rows();
}

bool is_loaded_again(const Table& table, const Dataset& dataset, std::int64_t day) {
  return !table.newest(dataset, dataset.stamp.revision, whole_day(day)).empty();
}

std::vector<TimeRange> still_expired(const Table& table, const Dataset& dataset) {
  std::vector<TimeRange> left;
  for (const TimeRange stretch : dataset.definition->expired) {
    for (std::int64_t day = utc_day(stretch.first); day <= utc_day(stretch.last); ++day) {
      if (!is_loaded_again(table, dataset, day)) append_stretch(left, whole_day(day));
    }
  }
  return left;
}

void refuse_expiry_since(const Table& table, const Dataset& pinned, TimeRange times) {
  std::optional<Dataset> head = table.find(pinned.name);
  if (!head || head->id != pinned.id) {
    head.reset();
    for (Dataset& renamed : table.datasets()) {
      if (renamed.id == pinned.id) head = std::move(renamed);
    }
  }
  // Every expiry records the definition anew.
  if (!head || head->definition_id == pinned.definition_id) return;
  const Revision newest = head->stamp.revision;
  for (Revision done = pinned.stamp.revision; done < newest; done += log_page) {
    for (const Commit& commit : table.log(*head, done, std::min(done + log_page, newest))) {
      if (commit.action != expire_action || !commit.touched.overlaps(times)) continue;
      throw Error(Fault::expired,
                  fmt::format("rows of {} expired while they were being read", pinned.name),
                  "Ask again.");
    }
  }
}

void append_stretch(std::vector<TimeRange>& stretches, TimeRange next) {
  if (stretches.empty() || stretches.back().last.next() < next.first) {
    stretches.push_back(next);
  } else {
    stretches.back().include(next);
  }
}

}  // namespace hymet
