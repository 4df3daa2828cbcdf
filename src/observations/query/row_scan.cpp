#include "observations/query/row_scan.hpp"

#include <algorithm>

namespace hymet {

RowScan::RowScan(const RowPlan& plan)
    : plan_(plan), selection_{.revision = plan.revision, .columns = plan.columns}, slice_(plan) {
  if (plan.where) note_tested_columns(*plan.where);
}

void RowScan::note_tested_columns(const Condition& condition) {
  for (const Condition& part : condition.parts) note_tested_columns(part);
  if (!std::holds_alternative<Threshold>(condition.operand)) return;
  const Term& term = plan_.terms[condition.place];
  if (term.kind == Term::element && std::ranges::count(tested_columns_, term.column) == 0) {
    tested_columns_.push_back(term.column);
  }
}

void RowScan::offer_digests(Take take) {
  const bool has_both = plan_.dataset.has_dates && plan_.dataset.has_instants;
  if (!plan_.where && !plan_.latest && !plan_.own_position && !has_both) take_ = std::move(take);
}

void RowScan::start(std::span<const StationNumber> stations, const Period& period) {
  period_ = period;
  selection_.stations = stations;
  selection_.times = period.cover(plan_.dataset);
  selection_.newest_first = plan_.latest;
  position_ = {};
  newest_times_.clear();
  stopped_ = stations.empty() || selection_.times.empty() || plan_.revision == 0;
  if (!stopped_) selection_.shortlist = plan_.route().shortlist.get();
}

bool RowScan::resume(const Visit& visit) {
  if (stopped_) return false;
  visit_ = &visit;
  const bool more = plan_.latest && !plan_.keys.empty() ? resume_newest_times() : scan();
  stopped_ = stopped_ || !more;
  return !stopped_;
}

bool RowScan::scan() {
  return position_.station < selection_.stations.size() &&
         plan_.table.scan(plan_.dataset, selection_, position_, *this);
}

bool RowScan::resume_newest_times() {
  if (scan()) return true;
  if (newest_times_.empty()) return false;
  const auto [station, time] = newest_times_.front();
  newest_times_.pop_front();
  newest_station_ = station;
  selection_.stations = {&newest_station_, 1};
  selection_.times = {time, time};
  selection_.newest_first = false;
  position_ = {};
  return true;
}

bool RowScan::may_match(std::span<const std::optional<Bounds>> bounds) {
  return !plan_.where || plan_.where->may_match([&](std::size_t term) {
    const Term& what = plan_.terms[term];
    return what.kind == Term::element ? bounds[what.column] : std::nullopt;
  });
}

bool RowScan::take(const Digest& digest) {
  if (stopped_) return false;
  const StationAttributes* known = nullptr;
  if (const Station* station = plan_.whereabouts.find(digest.station)) {
    const Zone& zone = plan_.whereabouts.zone();
    const StationPeriod& period = station->period_at(digest.span.first, zone);
    if (&period != &station->period_at(digest.span.last, zone)) return false;
    known = &period.attributes;
  }
  if (!plan_.whereabouts.admits(known)) return true;
  const std::optional<Flow> flow = take_(digest, known);
  // The first of the runs that follow then ends the scan.
  stopped_ = flow == Flow::stop;
  return flow == Flow::more;
}

bool RowScan::takes_cross_sections() const {
  const Whereabouts& whereabouts = plan_.whereabouts;
  return allows_cross_sections_ && !plan_.latest && whereabouts.admits(nullptr) &&
         std::ranges::none_of(selection_.stations,
                              [&](StationNumber n) { return whereabouts.find(n) != nullptr; });
}

RunVisitor::Next RowScan::visit_across(Run& run, std::span<const StationNumber> stations) {
  if (stopped_) return Next::pause;
  slice_.reset_across(run, stations);
  const Flow flow = keep_chosen(nullptr) ? (*visit_)(slice_) : Flow::more;
  stopped_ = flow == Flow::stop;
  return flow == Flow::more ? Next::more : Next::pause;
}

RunVisitor::Next RowScan::visit(Run& run) {
  if (stopped_) return Next::pause;
  const TimeRange times = selection_.times;
  const auto row_at = [&run](Time time) -> std::size_t {
    if (time <= run.span().first) return 0;
    return time > run.span().last ? run.size() : run.lower_bound(time);
  };
  const std::size_t first = row_at(times.first);
  const std::size_t end = row_at(times.last.next());

  Flow flow = Flow::more;
  if (const Station* station = plan_.whereabouts.find(run.station())) {
    const Zone& zone = plan_.whereabouts.zone();
    const StationPeriod* oldest = &station->period_at(run.span().first, zone);
    const StationPeriod* newest = std::max(oldest, &station->period_at(run.span().last, zone));
    for (std::ptrdiff_t i = 0; i <= newest - oldest; ++i) {
      const StationPeriod* period = selection_.newest_first ? newest - i : oldest + i;
      const std::size_t from = period == oldest ? 0 : row_at(period->start(zone));
      const std::size_t to = period == newest ? run.size() : row_at(period[1].start(zone));
      const Flow next =
          visit_stretch(run, std::max(first, from), std::min(end, to), &period->attributes);
      if (next != Flow::more) flow = next;
      if (next == Flow::next_station || next == Flow::stop) break;
    }
  } else {
    flow = visit_stretch(run, first, end, nullptr);
  }
  stopped_ = flow == Flow::stop;
  if (flow == Flow::more) return Next::more;
  return flow == Flow::next_station ? Next::next_station : Next::pause;
}

Flow RowScan::visit_stretch(Run& run, std::size_t first, std::size_t end,
                            const StationAttributes* known) {
  if (first >= end || !plan_.whereabouts.admits(known)) return Flow::more;
  if (selection_.newest_first) return visit_newest(run, first, end, known);
  return choose(run, first, end, known) ? (*visit_)(slice_) : Flow::more;
}

Flow RowScan::visit_newest(Run& run, std::size_t first, std::size_t end,
                           const StationAttributes* known) {
  // The last row is nearly always the one, so it is tried alone.
  if (!choose(run, end - 1, end, known)) {
    if (first == end - 1 || !choose(run, first, end - 1, known)) return Flow::more;
    Mask last{};
    last[slice_.size() - 1] = 1;
    slice_.keep(last);
  }
  if (!plan_.keys.empty()) {
    newest_times_.emplace_back(run.station(), slice_.times()[0]);
    return Flow::next_station;
  }
  return (*visit_)(slice_) == Flow::stop ? Flow::stop : Flow::next_station;
}

bool RowScan::choose(Run& run, std::size_t first, std::size_t end, const StationAttributes* known) {
  slice_.reset(run, first, end, known);
  return keep_chosen(known);
}

bool RowScan::keep_chosen(const StationAttributes* known) {
  Mask matches;
  if (plan_.where) {
    if (!plan_.where->may_match([this](std::size_t t) { return slice_.bounds(t); })) return false;
    plan_.where->test(slice_, slice_.size(), matches);
    if (!slice_.keep(matches)) return false;
  }
  if (plan_.dataset.has_dates && plan_.dataset.has_instants) {
    std::ranges::transform(slice_.times(), matches.begin(),
                           [this](Time time) { return period_.contains(time); });
    if (!slice_.keep(matches)) return false;
  }
  return (!plan_.own_position || keep_inside_box(known)) && (!plan_.latest || keep_reported());
}

bool RowScan::keep_inside_box(const StationAttributes* known) {
  const CellSpan latitudes = slice_.field(plan_.own_position->latitude);
  const CellSpan longitudes = slice_.field(plan_.own_position->longitude);
  Mask matches;
  for (std::size_t row = 0; row < slice_.size(); ++row) {
    matches[row] = static_cast<std::uint8_t>(
        plan_.whereabouts.box_holds(known, number_of(latitudes[row], *latitudes.texts),
                                    number_of(longitudes[row], *longitudes.texts)));
  }
  return slice_.keep(matches);
}

bool RowScan::keep_reported() {
  if (plan_.requested.empty()) return true;
  Mask matches{};
  std::size_t count = 0;
  for (const std::size_t term : plan_.requested) {
    const CellSpan cells = slice_.field(term);
    for (std::size_t row = 0; row < slice_.size(); ++row) {
      if (matches[row] != 0 || !is_observed(cells[row])) continue;
      matches[row] = 1;
      if (++count == slice_.size()) return true;
    }
  }
  return slice_.keep(matches);
}

}  // namespace hymet
