// Aggregates by group, window and extra key.
//
// A group's windows are gathered in memory, then written in order. If there are too many, those
// from a horizon on are left for a further pass, so memory does not grow with the range.

#include <algorithm>
#include <map>

#include "core/error.hpp"
#include "observations/query/row_scan.hpp"
#include "observations/query/sources.hpp"

namespace hymet {
namespace {

constexpr std::size_t pass_bytes = 4 << 20;
/// One window's extra keys cannot be divided between passes.
constexpr std::size_t most_bytes = 256 << 20;
/// A longer silence is not spelled out window by window; a logger's clock has probably jumped.
constexpr Micros most_empty_windows = 10'000;

constexpr TimeWindow all_time{Time::earliest().micros() / 2, Time::latest().micros() / 2,
                              Time::earliest().micros() / 2 / micros_per_day,
                              Time::latest().micros() / 2 / micros_per_day};

/// Everything that the parts of one answer share.
struct Job {
  SharedPlan plan;
  GroupedQuery query;
  std::size_t width = 0;
  TimeWindow range = all_time;  ///< From the first window's start to the last one's end.
  /// The aggregates of readings, then those of totals, which differ in the rows that they take.
  std::array<std::vector<std::size_t>, 2> lanes;
  bool fills_gaps = false;
};

/// Stations that are aggregated together, or, by station, one after another.
struct Part {
  std::vector<StationNumber> stations;
  std::string label;
};

struct Slot {
  TimeWindow window;
  std::vector<Partial> partials;
  std::vector<Cell> cells;  ///< The labels other than the station, then the extra keys.
  TextPool texts;
};

class GroupedRows final : public RowSource {
 public:
  GroupedRows(const Job& job, const Part& part)
      : job_(job),
        plan_(*job.plan),
        aggregates_(job.query.aggregates),
        part_(part),
        by_station_(job.query.grouping == Grouping::station),
        slot_bytes_(sizeof(Slot) + 128 + aggregates_.list.size() * sizeof(Partial)),
        calendar_(plan_.calendar),
        scan_(plan_),
        folder_(plan_, aggregates_),
        out_(job.width),
        no_values_(aggregates_.list.size()),
        attributes_(std::span(job.query.labels).subspan(by_station_ ? 1 : 0)) {
    if (calendar_.has_windows() || !plan_.keys.empty() || !folder_.can_fold_digests()) return;
    scan_.offer_digests([this](const Digest& digest, const StationAttributes* known) {
      return take(digest, known);
    });
  }

  bool produce(RowSink& sink) override {
    sink_ = &sink;
    while (write_slots() && !sink.full() && (horizon_ || next_ < part_.stations.size())) {
      gather();
    }
    out_.flush(sink);
    return !slots_.empty() || horizon_ || next_ < part_.stations.size();
  }

 private:
  using Slots = std::map<std::pair<Micros, std::string>, Slot>;

  /// Makes one pass. By station it goes on from one to the next, writing each, for as long as it
  /// can.
  void gather() {
    const bool continues = horizon_.has_value();
    range_ = job_.range;
    if (continues) {
      range_.start = horizon_->start;
      range_.first_day = horizon_->first_day;
      horizon_.reset();
    } else {
      current_ = next_;
      written_.reset();
      next_ = part_.stations.size();
    }
    std::span<const StationNumber> stations = std::span(part_.stations).subspan(current_);
    if (by_station_ && continues) stations = stations.first(1);
    Period period{TimeRange::none(), TimeRange::none()};
    for (const bool totals : {false, true}) {
      periods_.at(totals) = lane_period(totals);
      if (!job_.lanes.at(totals).empty()) period.include(periods_.at(totals));
    }
    folder_.restart();
    scan_.start(stations, period);
    scan_.finish([this](Slice& slice) { return take(slice); });
  }

  bool closes(bool totals) const { return totals || calendar_.readings_close(); }

  Period lane_period(bool totals) const {
    if (!calendar_.has_windows()) return totals ? plan_.bounds.totals : plan_.bounds.rows;
    Period period = range_.period(closes(totals));
    if (calendar_.has_short_windows()) period.dates = TimeRange::none();
    return period;
  }

  /// Returns false if the scan must stop first, and start again from that station.
  bool move_to(StationNumber station) {
    if (part_.stations[current_] == station) return true;
    std::size_t place = current_;
    while (part_.stations[place] != station) ++place;
    if (!write_slots() || horizon_) {
      next_ = place;
      return false;
    }
    current_ = place;
    written_.reset();
    return true;
  }

  Cell attribute_of(const StationAttributes* known, std::size_t term, TextPool& texts) const {
    return attribute_cell(known, all_attributes.at(plan_.terms[term].place), texts);
  }

  bool is_in_group(const StationAttributes* known) const {
    if (by_station_ || attributes_.empty()) return true;
    TextPool texts;
    return value_text(attribute_of(known, attributes_[0], texts), texts) == part_.label;
  }

  std::optional<Flow> take(const Digest& digest, const StationAttributes* known) {
    for (const bool totals : {false, true}) {
      const Period& lane = periods_.at(totals);
      const bool is_within = lane.contains(digest.span.first) && lane.contains(digest.span.last);
      if (!job_.lanes.at(totals).empty() && !is_within) return std::nullopt;
    }
    if (!folder_.can_fold(digest)) return std::nullopt;
    if (by_station_ && !move_to(digest.station)) return Flow::stop;
    if (is_in_group(known)) folder_.fold(digest, slot_for(known).first.partials);
    return Flow::more;
  }

  Flow take(Slice& slice) {
    if (by_station_ && !move_to(slice.station())) return Flow::stop;
    // Dates and instants of one day lie up to a day apart in a station's rows.
    if (horizon_ && slice.span().first.micros() > horizon_->start + 2 * micros_per_day) {
      return Flow::next_station;
    }
    if (!is_in_group(slice.attributes())) return Flow::more;
    folder_.enter(slice);
    for (const bool totals : {false, true}) {
      if (!job_.lanes.at(totals).empty()) take_lane(slice, totals);
    }
    if (slots_.size() * slot_bytes_ > pass_bytes) lower_horizon();
    return Flow::more;
  }

  void take_lane(Slice& slice, bool totals) {
    const Period& lane = periods_.at(totals);
    const bool is_plain =
        plan_.keys.empty() && plan_.dataset.has_dates != plan_.dataset.has_instants;
    const TimeRange span = slice.span();
    for (std::size_t first = 0, end = 0; first < slice.size(); first = end) {
      const Time time = first == 0 ? span.first : slice.times()[first];
      end = first + 1;
      if (!lane.contains(time)) continue;
      Period period = lane;
      if (calendar_.has_windows()) {
        if (!window_.period(closes(totals)).contains(time)) {
          window_ = calendar_.window_of(time, closes(totals));
        }
        period = window_.period(closes(totals));
      }
      if (is_plain) {
        const Time last = (time.is_date() ? period.dates : period.instants).last;
        end = span.last <= last ? slice.size() : end_of(slice.times(), first, last);
      }
      if (horizon_ && window_.start >= horizon_->start) continue;
      add(slice, first, end, job_.lanes.at(totals));
    }
  }

  /// The first row after `last`, which some row is. Windows tend to hold as many as the one before.
  std::size_t end_of(std::span<const Time> times, std::size_t first, Time last) {
    std::size_t end = std::min(first + window_rows_, times.size() - 1);
    while (times[end] <= last) ++end;
    while (end > first + 1 && times[end - 1] > last) --end;
    window_rows_ = end - first;
    return end;
  }

  void add(Slice& slice, std::size_t first, std::size_t end, std::span<const std::size_t> lane) {
    Slot& slot = slot_for(slice, first);
    for (const std::size_t aggregate : lane) {
      const Aggregate& what = aggregates_.list[aggregate];
      Partial& partial = slot.partials[aggregate];
      if (end - first == slice.size() && folder_.fold_whole(aggregate, partial)) continue;
      const bool leads = merge(what.function, partial, folder_.fold(aggregate, first, end));
      if (leads && partial.text.is_pooled())
        keep_text(slot, partial, *slice.field(what.term).texts);
    }
  }

  /// Moves a text that has taken the lead into the slot's pool, and drops the one that it replaces.
  static void keep_text(Slot& slot, Partial& leader, const TextPool& from) {
    TextPool texts;
    for (Cell& cell : slot.cells) cell = texts.adopt(cell, slot.texts);
    for (Partial& partial : slot.partials) {
      partial.text = texts.adopt(partial.text, &partial == &leader ? from : slot.texts);
    }
    slot.texts = std::move(texts);
  }

  Slot& slot_for(Slice& slice, std::size_t row) {
    if (!plan_.keys.empty()) slice.spell_keys(row, key_.second);
    const auto [slot, is_new] = slot_for(slice.attributes());
    for (std::size_t key = 0; is_new && key < plan_.keys.size(); ++key) {
      const CellSpan cells = slice.field(plan_.keys[key]);
      slot.cells.push_back(slot.texts.adopt(cells[row], *cells.texts));
    }
    return slot;
  }

  /// The slot of window_ and the extra keys in key_, and whether it is new and so lacks those keys.
  std::pair<Slot&, bool> slot_for(const StationAttributes* known) {
    key_.first = window_.start;
    auto found = slots_.end();
    if (!slots_.empty()) {
      const auto last = std::prev(slots_.end());
      if (last->first.first >= key_.first)
        found = last->first == key_ ? last : slots_.lower_bound(key_);
    }
    if (found != slots_.end() && found->first == key_) return {found->second, false};

    if (spare_.empty()) {
      found = slots_.emplace_hint(found, key_, Slot());
    } else {
      spare_.back().key() = key_;
      found = slots_.insert(found, std::move(spare_.back()));
      spare_.pop_back();
    }
    Slot& slot = found->second;
    slot.window = window_;
    slot.partials = no_values_;
    slot.cells.clear();
    slot.texts.clear();
    for (const std::size_t term : attributes_)
      slot.cells.push_back(attribute_of(known, term, slot.texts));
    return {slot, true};
  }

  void lower_horizon() {
    const auto last_start = [this] { return slots_.rbegin()->first.first; };
    while (slots_.size() * slot_bytes_ > pass_bytes &&
           last_start() != slots_.begin()->first.first) {
      horizon_ = slots_.rbegin()->second.window;
      while (last_start() == horizon_->start)
        spare_.push_back(slots_.extract(std::prev(slots_.end())));
    }
    if (slots_.size() * slot_bytes_ <= most_bytes) return;
    throw Error(Fault::too_large, "one window has too many different extra keys to aggregate",
                "Choose shorter windows with --every, or fewer keys with --where.");
  }

  /// Returns whether all are written.
  bool write_slots() {
    while (!slots_.empty()) {
      if (sink_->full()) return false;
      const Slot& slot = slots_.begin()->second;
      if (job_.fills_gaps && written_ && written_->end < slot.window.start &&
          (slot.window.start - written_->end) / (written_->end - written_->start + 1) <
              most_empty_windows) {
        write_row(slot, calendar_.after(*written_), no_values_);
        continue;
      }
      write_row(slot, slot.window, slot.partials);
      spare_.push_back(slots_.extract(slots_.begin()));
    }
    return true;
  }

  void write_row(const Slot& slot, const TimeWindow& window, std::span<const Partial> partials) {
    if (by_station_) out_.add(station_cell());
    const std::size_t labels = attributes_.size();
    for (const Cell cell : std::span(slot.cells).first(labels))
      out_.add(out_.texts().adopt(cell, slot.texts));
    if (calendar_.has_windows()) out_.add(time_cell(calendar_.label(window)));
    for (const Cell cell : std::span(slot.cells).subspan(labels))
      out_.add(out_.texts().adopt(cell, slot.texts));
    const std::array lengths{length_of(window, false), length_of(window, true)};
    add_results(aggregates_, partials, slot.texts, lengths, by_station_ ? 1 : part_.stations.size(),
                out_);
    out_.end_row(*sink_);
    written_ = window;
  }

  /// The current station's id, which its rows share until out_ is emptied.
  Cell station_cell() {
    if (out_.texts().empty() || named_.first != current_) {
      named_ = {current_,
                out_.texts().add_text(plan_.dataset.stations->id(part_.stations[current_]))};
    }
    return named_.second;
  }

  /// For coverage. A range that includes both of its ends holds one step more than its length.
  Micros length_of(const TimeWindow& window, bool totals) const {
    if (calendar_.has_windows() || aggregates_.min_coverage == 0) return window.end - window.start;
    const TimeRange range = periods_.at(totals).cover(plan_.dataset);
    return ((range.last.micros() - range.first.micros()) / aggregates_.step + 1) * aggregates_.step;
  }

  const Job& job_;
  const RowPlan& plan_;
  const Aggregates& aggregates_;
  const Part& part_;
  bool by_station_;
  std::size_t slot_bytes_;
  Calendar calendar_;
  RowScan scan_;
  Folder folder_;
  RowBuffer out_;
  std::vector<Partial> no_values_;
  std::span<const std::size_t> attributes_;  ///< The labels other than the station.
  RowSink* sink_ = nullptr;
  std::pair<std::size_t, Cell> named_;  ///< The place and id of the last station written.

  std::size_t current_ = 0;  ///< The place of the station being gathered, or 0 for a group.
  std::size_t next_ = 0;     ///< Where to go on once that is done.
  TimeWindow range_;         ///< Of this pass.
  std::array<Period, 2> periods_;
  std::optional<TimeWindow> horizon_;  ///< The first window that is left for a further pass.
  std::optional<TimeWindow> written_;  ///< The group's last window so far.

  Slots slots_;
  std::vector<Slots::node_type> spare_;
  Slots::key_type key_;
  TimeWindow window_;  ///< Of the rows being taken.
  std::size_t window_rows_ = 1;
};

/// The windows that the range touches, from the first to the last.
TimeWindow touched_windows(const RowPlan& plan, bool totals) {
  Calendar calendar = plan.calendar;
  const Period& period = totals ? plan.bounds.totals : plan.bounds.rows;
  const TimeRange times = plan.dataset.has_instants ? period.instants : period.dates;
  const bool closing = totals || calendar.readings_close();
  const TimeWindow first =
      times.first == Time::earliest() ? all_time : calendar.window_of(times.first, closing);
  const TimeWindow last =
      times.last == Time::latest() ? all_time : calendar.window_of(times.last, closing);
  return {first.start, last.end, first.first_day, last.end_day};
}

std::vector<Part> make_parts(const RowPlan& plan, const GroupedQuery& query) {
  std::vector<Part> parts;
  if (query.grouping == Grouping::all) return {{plan.stations}};
  if (query.grouping == Grouping::station) {
    for (const auto stations : divide_stations(plan, false)) {
      parts.push_back({{stations.begin(), stations.end()}});
    }
    return parts;
  }
  const Attribute attribute = all_attributes.at(plan.terms[query.labels[0]].place);
  std::map<std::string, std::vector<StationNumber>> members;
  for (const StationNumber number : plan.stations) {
    const Station* station = plan.whereabouts.find(number);
    if (station == nullptr) {
      members[""].push_back(number);
      continue;
    }
    for (const StationPeriod& period : station->periods) {
      std::vector<StationNumber>& group = members[attribute_text(period.attributes, attribute)];
      if (group.empty() || group.back() != number) group.push_back(number);
    }
  }
  for (auto& [label, stations] : members) parts.push_back({std::move(stations), label});
  return parts;
}

}  // namespace

Answer grouped_rows(const SharedPlan& plan, GroupedQuery query) {
  const bool has_windows = plan->calendar.has_windows();
  Answer answer = start_answer(*plan, query.labels);
  if (has_windows) answer.fields.push_back({"time", FieldType::time});
  for (const std::size_t key : plan->keys) answer.fields.push_back(plan->terms[key].field);
  for (const Field& field : query.aggregates.fields) answer.fields.push_back(field);
  answer.shown = answer.fields.size();

  const auto parts = std::make_shared<const std::vector<Part>>(make_parts(*plan, query));
  const auto job = std::make_shared<Job>(Job{plan, std::move(query), answer.shown});
  const std::vector<Aggregate>& list = job->query.aggregates.list;
  for (std::size_t i = 0; i < list.size(); ++i) job->lanes.at(list[i].is_total).push_back(i);
  if (has_windows) {
    job->range = touched_windows(*plan, !job->lanes[1].empty());
    answer.periods = {job->range.period(false), job->range.period(true)};
  }
  job->fills_gaps = has_windows && plan->keys.empty() && !plan->where;
  answer.parts = parts->size();
  answer.open = [job, parts](std::size_t part) {
    return std::make_unique<GroupedRows>(*job, (*parts)[part]);
  };
  return answer;
}

}  // namespace hymet
