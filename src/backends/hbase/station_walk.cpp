#include "backends/hbase/station_walk.hpp"

#include <algorithm>

#include "backends/hbase/row_key.hpp"
#include "observations/shortlist.hpp"

namespace hymet::hbase {
namespace {

constexpr std::int64_t most_listed_steps = 100;
/// A station's newest row is nearly always at one of the last few times.
constexpr std::int64_t newest_steps = 2;

TimeRange common(TimeRange a, TimeRange b) {
  return {std::max(a.first, b.first), std::min(a.last, b.last)};
}

/// Every time within `times` that a row can have.
std::vector<Time> possible_times(const Dataset& dataset, TimeRange times) {
  std::vector<Time> found;
  for (Micros at = floor_divide(times.first.micros(), dataset.grain) * dataset.grain;
       at <= times.last.micros(); at += dataset.grain) {
    if (dataset.has_dates && at % micros_per_day == 0)
      found.push_back(Time::date(at / micros_per_day));
    if (dataset.has_instants) found.push_back(Time::instant(at));
  }
  std::erase_if(found, [&](Time time) { return !times.contains(time); });
  return found;
}

bool has_few_steps(const Dataset& dataset, TimeRange times) {
  return (times.last.micros() - times.first.micros()) / dataset.grain < most_listed_steps;
}

}  // namespace

StationWalk::StationWalk(const Dataset& dataset, const Layout& layout, const Selection& selection,
                         const WideRows& rows, Revision changed_after)
    : dataset_(dataset),
      layout_(layout),
      selection_(selection),
      rows_(rows),
      changed_after_(changed_after),
      first_page_(std::min<std::size_t>(selection.newest_first ? 4 : 512, rows.page_rows())),
      page_(first_page_) {}

std::optional<std::size_t> StationWalk::keys_for_each_station(const Dataset& dataset,
                                                              TimeRange times) {
  times = common(times, dataset.span);
  if (times.empty()) return 0;
  if (!dataset.definition->keys.empty() || !has_few_steps(dataset, times)) return std::nullopt;
  return possible_times(dataset, times).size();
}

bool StationWalk::run(ScanPosition& position, const Visit& visit) {
  const std::size_t count = selection_.stations.size();
  if (selection_.revision == 0 || times_left({}).empty()) position = {count};
  // A reader that comes back for more is reading in bulk.
  const bool is_within_station =
      position.remaining.first != Time::earliest() || position.remaining.last != Time::latest();
  if (is_within_station || (position.station > 0 && !selection_.newest_first))
    page_ = rows_.page_rows();
  for (bool pauses = false; !pauses && position.station < count;) {
    RowKeys wanted;
    std::vector<TimeRange> listed;
    for (ScanPosition ahead = position;
         ahead.station < count && wanted.keys.size() < rows_.page_rows();
         ahead = {ahead.station + 1}) {
      const auto covered = list_keys(ahead, wanted);
      if (!covered) break;
      listed.push_back(*covered);
    }
    if (listed.empty()) {
      pauses = scan_station(position, visit);
      continue;
    }
    const Batch rows = rows_.get(std::move(wanted));
    for (const TimeRange covered : listed) {
      const std::size_t place = position.station;
      pauses = take(rows, covered, position, visit) || pauses;
      while (position.station == place && !pauses && selection_.newest_first)
        pauses = scan_station(position, visit);
      if (position.station == place) break;
    }
  }
  return position.station < count;
}

TimeRange StationWalk::times_left(const ScanPosition& position) const {
  return common(common(selection_.times, dataset_.span), position.remaining);
}

std::optional<TimeRange> StationWalk::list_keys(const ScanPosition& position,
                                                RowKeys& wanted) const {
  const StationNumber station = selection_.stations[position.station];
  TimeRange times = times_left(position);
  if (times.empty()) return times;
  if (selection_.shortlist != nullptr && !selection_.newest_first)
    return list_proposed(station, times, wanted);
  if (!layout_.keys.empty()) return std::nullopt;
  if (selection_.newest_first && position.remaining.last == Time::latest() &&
      dataset_.grain >= micros_per_minute) {
    times.first = std::max(
        times.first, Time::instant(times.last.micros() - newest_steps * dataset_.grain).next());
  }
  if (!has_few_steps(dataset_, times)) return std::nullopt;
  for (const Time time : possible_times(dataset_, times)) {
    wanted.add(station, row_key(dataset_.stations->id(station), time, layout_.code));
  }
  return times;
}

TimeRange StationWalk::list_proposed(StationNumber station, TimeRange times,
                                     RowKeys& wanted) const {
  const auto found = selection_.shortlist->keys.find(station);
  if (found == selection_.shortlist->keys.end()) return times;
  const std::vector<std::string>& keys = found->second;
  const KeyRange range = row_keys(dataset_.stations->id(station), times);
  for (auto key = std::ranges::lower_bound(keys, range.first);
       key != keys.end() && *key < range.end; ++key) {
    if (wanted.keys.size() >= rows_.page_rows() && wanted.stations.back() == station) {
      const Time reached = time_of(wanted.keys.back());
      if (time_of(*key) != reached) return {times.first, reached};
    }
    wanted.add(station, *key);
  }
  return times;
}

bool StationWalk::take(const Batch& rows, TimeRange covered, ScanPosition& position,
                       const Visit& visit) {
  const auto own = std::ranges::equal_range(rows.stations, selection_.stations[position.station]);
  const std::size_t first = own.begin() - rows.stations.begin();
  const Next next = own.empty() ? Next::more : visit(rows, first, first + own.size());
  if (selection_.newest_first) {
    position.remaining.last = covered.first.previous();
  } else {
    position.remaining.first = covered.last.next();
  }
  if (next == Next::next_station) page_ = first_page_;
  if (next == Next::next_station || covered.empty() || times_left(position).empty())
    position = {position.station + 1};
  return next == Next::pause;
}

bool StationWalk::scan_station(ScanPosition& position, const Visit& visit) {
  const StationNumber station = selection_.stations[position.station];
  const WideRows::Page page = rows_.scan(
      station, dataset_.stations->id(station), times_left(position),
      selection_.newest_first ? Direction::backward : Direction::forward, page_, changed_after_);
  page_ = std::min(page_ * 8, rows_.page_rows());
  return take(page.rows, page.covered, position, visit);
}

}  // namespace hymet::hbase
