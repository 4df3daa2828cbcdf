#include <algorithm>
#include <array>
#include <utility>

#include "core/error.hpp"
#include "observations/query/expired_rows.hpp"
#include "observations/query/query.hpp"
#include "observations/query/rhythm.hpp"
#include "observations/query/row_scan.hpp"
#include "observations/query/sources.hpp"

namespace hymet {
namespace {

/// The expected times, numbered. Whole days follow the zone's clocks.
struct Grid {
  Micros step;
  bool of_dates;
  Zone zone;  ///< UTC unless the step is whole days.
  Micros phase = 0;

  Micros reading(Time time) const {
    return time.is_date() ? time.micros() : zone.to_local(time.micros());
  }
  Micros phase_of(Time time) const {
    return reading(time) - floor_divide(reading(time), step) * step;
  }
  std::int64_t at_or_before(Time time) const { return floor_divide(reading(time) - phase, step); }
  std::int64_t at_or_after(Time time) const {
    return floor_divide(reading(time) - phase - 1, step) + 1;
  }
  Micros tolerance() const { return step / 4; }

  /// The expected time that a row stands for, if it is near enough to one.
  std::optional<std::int64_t> match(Time time) const {
    const Micros shifted = reading(time) - phase + tolerance();
    const std::int64_t number = floor_divide(shifted, step);
    return shifted - number * step <= 2 * tolerance() ? std::optional(number) : std::nullopt;
  }
  Time time(std::int64_t number) const {
    const Micros local = number * step + phase;
    return of_dates ? Time::date(local / micros_per_day)
                    : Time::instant(zone.to_utc(local).earlier);
  }
};

struct Job {
  SharedPlan plan;
  Grid grid;
  TimeRange range;
  std::vector<std::size_t> needed;  ///< Terms that a row must have observed to count.
  bool summary;
  std::vector<std::span<const StationNumber>> parts;
};

class GapRows final : public RowSource {
 public:
  GapRows(const Job& job, std::span<const StationNumber> stations, std::size_t width)
      : job_(job), stations_(stations), scan_(*job.plan), out_(width), grid_(job.grid) {}

  /// Each row repeats its station's totals, so a station is read whole before any is written.
  bool produce(RowSink& sink) override {
    while (!sink.full() && (written_ < lines() || next_ < stations_.size())) {
      if (written_ == lines()) read_station();
      write_line(sink);
    }
    out_.flush(sink);
    return written_ < lines() || next_ < stations_.size();
  }

 private:
  struct Gap {
    std::int64_t first;
    std::int64_t end;
  };

  std::size_t lines() const {
    if (next_ == 0) return 0;
    return job_.summary ? 1 : std::max<std::size_t>(gaps_.size(), 1);
  }

  void read_station() {
    gaps_.clear();
    written_ = 0;
    present_ = 0;
    expect(job_.grid.phase);
    const Micros slack = grid_.tolerance();
    const TimeRange near{Time::instant(job_.range.first.micros() - slack).previous(),
                         Time::instant(job_.range.last.micros() + slack)};
    scan_.start(stations_.subspan(next_++, 1), {near, near});
    bool is_first = true;
    scan_.finish([&](Slice& slice) {
      if (std::exchange(is_first, false)) follow_own_rhythm(slice.times());
      take(slice);
      return Flow::more;
    });
    if (due_ < all_.end) gaps_.push_back({due_, all_.end});
  }

  void expect(Micros phase) {
    grid_.phase = phase;
    all_ = {};
    if (!job_.range.empty())
      all_ = {grid_.at_or_after(job_.range.first), grid_.at_or_before(job_.range.last) + 1};
    due_ = all_.first;
  }

  /// A station that reports at half past, where the others report on the hour, misses nothing.
  void follow_own_rhythm(std::span<const Time> times) {
    const auto fits = [this](Time time) { return grid_.match(time).has_value(); };
    if (times.size() > 1 && std::ranges::none_of(times, fits)) expect(grid_.phase_of(times[0]));
  }

  void take(Slice& slice) {
    for (const std::size_t term : job_.needed) {
      const CellSpan cells = slice.field(term);
      Mask observed;
      for (std::size_t row = 0; row < slice.size(); ++row) {
        observed[row] = static_cast<std::uint8_t>(is_observed(cells[row]));
      }
      if (!slice.keep(observed)) return;
    }
    for (const Time time : slice.times()) {
      const auto number = grid_.match(time);
      if (!number || *number < due_ || *number >= all_.end) continue;
      if (*number > due_) gaps_.push_back({due_, *number});
      due_ = *number + 1;
      ++present_;
    }
  }

  void write_line(RowSink& sink) {
    const std::int64_t expected = all_.end - all_.first;
    out_.add(out_.texts().add_text(job_.plan->dataset.stations->id(stations_[next_ - 1])));
    if (job_.summary) {
      out_.add(Cell::number(expected - present_, 0));
    } else {
      const Gap gap = gaps_.empty() ? Gap{} : gaps_[written_];
      out_.add(time_cell(gaps_.empty() ? no_time : grid_.time(gap.first)));
      out_.add(time_cell(gaps_.empty() ? no_time : grid_.time(gap.end - 1)));
      out_.add(Cell::number(gap.end - gap.first, 0));
    }
    out_.add(Cell::number(expected, 0));
    out_.add(Cell::number(present_, 0));
    // Rounded down, so that only a complete station shows 1.
    out_.add(expected == 0 ? Cell() : Cell::number(present_ * 10'000 / expected, 4));
    out_.end_row(sink);
    ++written_;
  }

  const Job& job_;
  std::span<const StationNumber> stations_;
  RowScan scan_;
  RowBuffer out_;
  Grid grid_;
  std::size_t next_ = 0;
  // Of the station before `next_`.
  Gap all_{};
  std::int64_t due_ = 0;
  std::int64_t present_ = 0;
  std::vector<Gap> gaps_;
  std::size_t written_ = 0;
};

Grid make_grid(const RowPlan& plan, const Options& options) {
  const auto given = options.text("step");
  const Micros step = given ? parse_length("step", *given) : usual_step(plan);
  if (step == 0) throw_no_step(plan.dataset, "gaps");
  const bool whole_days = step % micros_per_day == 0;
  if (step < 1000 || (!whole_days && !plan.dataset.has_instants)) {
    throw Error(Fault::usage, "the step is too short for this dataset",
                "Give a --step of at least 1ms, or of whole days for plain dates.");
  }
  Grid grid{step, !plan.dataset.has_instants, whole_days ? zone_of(plan.definition()) : Zone()};
  // Among equally common phases, the first after local midnight wins.
  const Micros midnight = whole_days ? 0 : plan.calendar.zone().to_utc(0).earlier;
  std::vector<Micros> phases;
  for (const std::vector<Time>& times : sample_times(plan)) {
    for (const Time time : times)
      phases.push_back((grid.phase_of(time) - midnight % step + step) % step);
  }
  grid.phase = commonest(std::move(phases)) + midnight;
  return grid;
}

/// The newest time of any station, future times aside.
Time newest_time(RowPlan& plan) {
  Time newest = Time::earliest();
  plan.latest = true;
  RowScan scan(plan);
  scan.start(
      plan.dataset.stations->in_id_order(),
      {{.last = Time::instant(plan.now)}, {.last = date_at(plan.now, plan.calendar.zone())}});
  scan.finish([&](Slice& slice) {
    newest = std::max(newest, slice.span().last);
    return Flow::more;
  });
  plan.latest = false;
  return newest;
}

}  // namespace

Answer plan_gaps(const ReadContext& context, const Dataset& dataset, const Options& options) {
  const auto plan = std::make_shared<RowPlan>(context, dataset, options);
  plan->drop_emptied_names();
  const auto job = std::make_shared<Job>(Job{plan, make_grid(*plan, options)});
  for (const std::string& name : options.list("elements")) {
    job->needed.push_back(plan->term(Term::element, dataset.definition->require_element(name)));
  }
  job->range = dataset.has_instants ? plan->bounds.rows.instants : plan->bounds.rows.dates;
  if (job->range.first == Time::earliest()) job->range.first = first_unbroken_time(*plan);
  refuse_partial(*plan, std::array{Period{job->range, job->range}});
  if (job->range.last == Time::latest()) job->range.last = newest_time(*plan);
  job->summary = options.flag("summary");
  job->parts = divide_stations(*plan, false);

  Answer answer = start_answer(*plan, {});
  answer.fields = {{"station", FieldType::text},
                   {"from", FieldType::time},
                   {"to", FieldType::time},
                   {"missed"},
                   {"expected"},
                   {"present"},
                   {"completeness"}};
  if (job->summary) answer.fields.erase(answer.fields.begin() + 1, answer.fields.begin() + 3);
  answer.shown = answer.fields.size();
  answer.parts = job->parts.size();
  answer.open = [job, width = answer.shown](std::size_t part) {
    return std::make_unique<GapRows>(*job, job->parts[part], width);
  };
  return unless_overtaken(std::move(answer), plan, job->range);
}

}  // namespace hymet
