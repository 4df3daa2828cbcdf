#include <unordered_map>

#include "core/error.hpp"
#include "observations/query/row_scan.hpp"
#include "observations/query/sources.hpp"

namespace hymet {
namespace {

constexpr std::size_t most_bytes = 128 << 20;

/// The aggregate of a sliding window, in constant time a row, with no need to undo a merge. The
/// older rows each hold the aggregate of themselves and the older rows after them; the newer ones
/// are merged as they come, and become the older ones when those run out.
class SlidingWindow {
 public:
  explicit SlidingWindow(Function function) : function_(function) {}

  std::size_t size() const { return older_.size() + newer_.size(); }

  void add(Micros time, const Partial& partial) {
    if (partial.count == 0) return;
    newer_.push_back({time, partial});
    merge(function_, newer_total_, partial);
  }

  void drop_up_to(Micros time) {
    while (!older_.empty() && older_.back().time <= time) older_.pop_back();
    if (!older_.empty() || newer_.empty() || newer_[0].time > time) return;
    for (auto entry = newer_.rbegin(); entry != newer_.rend() && entry->time > time; ++entry) {
      if (!older_.empty()) merge(function_, entry->partial, older_.back().partial);
      older_.push_back(*entry);
    }
    newer_.clear();
    newer_total_ = {};
  }

  void total(Partial& out) const {
    out = older_.empty() ? Partial() : older_.back().partial;
    merge(function_, out, newer_total_);
  }

  struct Entry {
    Micros time;
    Partial partial;
  };

 private:
  Function function_;
  std::vector<Entry> older_;  ///< The oldest is last.
  std::vector<Entry> newer_;
  Partial newer_total_;
};

struct Job {
  SharedPlan plan;
  Aggregates aggregates;
  std::vector<std::size_t> terms;  ///< The fields before the aggregates.
  Micros length;
  std::vector<std::span<const StationNumber>> parts;
};

/// The rows that the windows of those in `period` take.
Period with_lead_in(Period period, Micros length) {
  for (TimeRange* range : {&period.instants, &period.dates}) {
    if (range->first == Time::earliest()) continue;
    range->first = Time::instant(range->first.micros() - length + 1);
  }
  return period;
}

class RollingRows final : public RowSource {
 public:
  RollingRows(const Job& job, std::span<const StationNumber> stations)
      : job_(job),
        plan_(*job.plan),
        scan_(plan_),
        folder_(plan_, job.aggregates),
        out_(job.aggregates.fields.size()),
        totals_(job.aggregates.list.size()) {
    scan_.start(stations, with_lead_in(plan_.bounds.rows, job.length));
  }

  bool produce(RowSink& sink) override {
    return scan_.resume([&](Slice& slice) {
      take(slice, sink);
      return sink.full() ? Flow::pause : Flow::more;
    });
  }

 private:
  /// The windows of one station and extra key.
  struct Series {
    std::vector<SlidingWindow> windows;
    Micros newest = 0;
  };

  void take(Slice& slice, RowSink& sink) {
    if (slice.station() != station_) {
      series_.clear();
      station_ = slice.station();
    }
    folder_.enter(slice);
    const std::span<const Time> times = slice.times();
    Series* series = nullptr;
    for (std::size_t row = 0; row < times.size(); ++row) {
      if (series == nullptr || !plan_.keys.empty()) series = &series_of(slice, row);
      const Time time = times[row];
      series->newest = time.micros();
      for (std::size_t i = 0; i < totals_.size(); ++i) {
        SlidingWindow& window = series->windows[i];
        window.drop_up_to(time.micros() - job_.length);
        window.add(time.micros(), folder_.fold(i, row, row + 1));
        window.total(totals_[i]);
      }
      chosen_[row] = static_cast<std::uint8_t>(plan_.bounds.rows.contains(time));
      if (chosen_[row] == 0) continue;
      add_results(job_.aggregates, totals_, no_texts_, {job_.length, job_.length}, 1, out_);
      out_.end_row();
    }
    if (++slices_ > series_.size() / Run::max_rows) prune(times.back().micros());
    if (slice.keep(chosen_)) write(slice, out_.rows(), sink);
    out_.clear();
  }

  void write(Slice& slice, const Rows& results, RowSink& sink) {
    fields_.clear();
    for (const std::size_t term : job_.terms) {
      CellSpan& cells = fields_.emplace_back(slice.field(term));
      if (plan_.terms[term].kind != Term::time || !plan_.calendar.labels_start()) continue;
      for (std::size_t row = 0; row < results.size; ++row)
        starts_[row] = start_of(time_in(cells[row]));
      cells.cells = starts_.data();
    }
    fields_.insert(fields_.end(), results.fields.begin(), results.fields.end());
    sink.take({results.size, fields_});
  }

  Cell start_of(Time end) const {
    if (!end.is_date()) return time_cell(Time::instant(end.micros() - job_.length));
    return time_cell(Time::date(floor_divide(end.micros() - job_.length, micros_per_day) + 1));
  }

  Series& series_of(Slice& slice, std::size_t row) {
    slice.spell_keys(row, keys_);
    Series& series = series_[keys_];
    for (std::size_t i = series.windows.size(); i < totals_.size(); ++i) {
      series.windows.emplace_back(job_.aggregates.list[i].function);
    }
    return series;
  }

  /// Forgets the keys that have left the window, and refuses to hold too much of the others.
  void prune(Micros now) {
    std::erase_if(series_,
                  [&](const auto& entry) { return entry.second.newest <= now - job_.length; });
    slices_ = 0;
    std::size_t entries = 0;
    for (const auto& [keys, series] : series_) {
      for (const SlidingWindow& window : series.windows) entries += window.size() + 2;
    }
    if (entries * sizeof(SlidingWindow::Entry) <= most_bytes) return;
    throw Error(Fault::too_large, "one --rolling window holds too many values",
                "Give a shorter duration, or use --every.");
  }

  const Job& job_;
  const RowPlan& plan_;
  RowScan scan_;
  Folder folder_;
  RowBuffer out_;
  std::vector<Partial> totals_;
  const TextPool no_texts_;
  StationNumber station_ = 0;
  std::unordered_map<std::string, Series> series_;
  std::size_t slices_ = 0;  ///< Since the last pruning.
  std::string keys_;
  Mask chosen_{};
  std::array<Cell, Run::max_rows> starts_;
  std::vector<CellSpan> fields_;
};

}  // namespace

Answer rolling_rows(const SharedPlan& plan, Aggregates aggregates, std::vector<std::size_t> terms,
                    Micros length) {
  Answer answer = start_answer(*plan, terms);
  for (const Field& field : aggregates.fields) answer.fields.push_back(field);
  answer.shown = answer.fields.size();
  answer.periods.push_back(with_lead_in(plan->bounds.rows, length));
  const auto job = std::make_shared<const Job>(
      Job{plan, std::move(aggregates), std::move(terms), length, divide_stations(*plan, true)});
  answer.parts = job->parts.size();
  answer.open = [job](std::size_t part) {
    return std::make_unique<RollingRows>(*job, job->parts[part]);
  };
  return answer;
}

}  // namespace hymet
