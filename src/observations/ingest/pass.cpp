#include "observations/ingest/pass.hpp"

#include <algorithm>
#include <future>
#include <mutex>
#include <numeric>
#include <shared_mutex>
#include <utility>

#include "core/parallel.hpp"
#include "observations/ingest/column_names.hpp"
#include "observations/ingest/midnights.hpp"
#include "observations/ingest/overlap.hpp"
#include "observations/ingest/remembered.hpp"
#include "observations/ingest/replay.hpp"
#include "observations/ingest/row_reader.hpp"

namespace hymet {
namespace {

constexpr std::size_t most_batch_rows = 100'000;
constexpr std::size_t most_batch_cells = 2U << 20;
constexpr std::size_t most_examples = 10;
constexpr std::size_t preview_rows = 5;
constexpr std::size_t step_sample_rows = 50'000;
constexpr std::size_t step_sample_bytes = 3U << 20;

/// Pieces are small enough for every thread to have several, so that all finish together, and to
/// stay in the processor's cache. In a very large job they grow, since rows that come in no order
/// are later fetched from every piece for every tile.
std::size_t piece_bytes(std::uint64_t of_job) {
  constexpr std::uint64_t pieces = 512;
  return std::clamp<std::uint64_t>(of_job / pieces, 1U << 20, 6U << 20);
}

/// The rows of a batch that stand first in the inputs.
Batch earliest_rows(const Batch& batch) {
  std::vector<std::uint32_t> rows(batch.size());
  std::iota(rows.begin(), rows.end(), 0);
  const std::span first = std::span(rows).first(std::min(rows.size(), preview_rows));
  std::ranges::partial_sort(rows, rows.begin() + std::ssize(first), {}, [&](std::uint32_t row) {
    return std::tuple(batch.origins[row].source(), batch.lines[row], row);
  });
  return batch.take(first);
}

/// Threads take pieces in turn, which is the only part of the work that is done in order.
class Pass {
 public:
  Pass(const Job& job, const Findings& plan, Reach reach, Progress& progress,
       bool midnights_are_dates)
      : job_(job),
        plan_(plan),
        is_sample_(reach == Reach::sample),
        skips_bad_(job.options.flag("skip-bad")),
        midnights_are_dates_(midnights_are_dates),
        progress_(progress) {
    reading_.load = std::make_unique<Load>(job.dataset_name, job.base, job.scratch);
    reading_.stations = std::make_unique<StationColumns>(*reading_.load, job.stations);
    if (const auto zone = job.options.text("tz"))
      reading_.load->definition.zone = Zone::parse(*zone).name();
  }

  Reading run() {
    const bool is_small = is_sample_ || job_.bytes <= sample_bytes;
    // Opening takes a digest, which can use every thread only while they are idle.
    if (!job_.inputs.empty()) open(next_input_++);
    parallel_for(is_small ? 1 : worker_count(), [this](std::size_t) { work(); });
    if (failure_) std::rethrow_exception(failure_);
    Batch held = repeated_hours_.release();
    deliver(held);
    return std::move(reading_);
  }

  const MidnightFindings& midnights() const { return midnights_; }

 private:
  struct Task {
    std::uint64_t number = 0;
    std::uint64_t bytes_before = 0;
    std::shared_ptr<const Layout> layout;
    std::unique_ptr<RecordPiece> piece;
    std::promise<void> done;
    std::future<void> previous;  ///< Valid where its rows must be delivered before this one's.
  };

  void work() {
    StationCache stations(*reading_.stations);
    Records records;
    Batch batch;
    Task task;
    try {
      while (take(task)) {
        RowReader rows(*task.layout, plan_, job_, stations, midnights_are_dates_);
        read_piece(task, rows, records, batch);
        progress_.advance(task.piece->byte_size());
        task.piece.reset();
        task.done.set_value();
        const std::scoped_lock lock(results_mutex_);
        rows.add_findings_to(reading_.findings);
        reading_.headings += rows.headings;
        midnights_ += rows.midnights();
      }
    } catch (...) {
      const std::scoped_lock lock(turn_mutex_);
      if (!failure_ || task.number < failed_task_) {
        failure_ = std::current_exception();
        failed_task_ = task.number;
      }
    }
  }

  bool take(Task& task) {
    const std::scoped_lock lock(turn_mutex_);
    task.number = next_task_++;
    task.bytes_before = bytes_taken_;
    while (!failure_ && !(is_sample_ && bytes_taken_ >= sample_bytes / 2)) {
      if (reader_)
        task.piece = reader_->next_piece(is_sample_ ? sample_bytes : piece_bytes(job_.bytes));
      if (task.piece) {
        task.layout = layout_;
        task.done = {};
        task.previous = std::exchange(last_done_, task.done.get_future());
        if (!task.piece->continues_line()) task.previous = {};
        bytes_taken_ += task.piece->byte_size();
        return true;
      }
      reader_.reset();
      if (next_input_ == job_.inputs.size()) break;
      open(next_input_++);
    }
    return false;
  }

  /// Sets reader_ and layout_, unless the input is empty or has been loaded before.
  void open(std::uint32_t number) {
    const Input& input = job_.inputs[number];
    const ByteSource source = input.open();
    const SuitedOptions suited =
        job_.base ? options_suiting(job_.table, *job_.base, source, job_.options, job_.limits)
                  : SuitedOptions();
    Settings settings(job_.options, suited.entries);
    std::string fingerprint;
    // A sample of a new dataset's input cannot be a replay, so it is spared the digest.
    if (input.is_replayable && (job_.base || !is_sample_)) {
      fingerprint = fingerprint_of(input.name, source, job_.options, settings);
      const bool may_skip = job_.base && !job_.options.flag("again");
      if (const auto revision =
              may_skip ? replayed_at(job_.table, *job_.base, fingerprint) : std::nullopt) {
        reading_.skipped[number] = *revision;
        progress_.advance(source.size());
        return;
      }
    }
    if (suited.doubt) throw Error(*suited.doubt);
    auto reader = open_records(source, read_options(settings));
    if (reader->header().names.empty()) return reading_.empty.push_back(number);
    if (const auto& implied = reader->header().implied; !implied.empty())
      settings = Settings(job_.options, suited.entries, implied);
    for (const std::string& note : reader->header().notes) {
      if (reading_.notes.size() < most_examples) reading_.notes.push_back(input.name + ": " + note);
    }

    const std::scoped_lock lock(definition_mutex_);
    Load& load = *reading_.load;
    const std::size_t known = load.definition.elements.size();
    Layout layout =
        lay_out(input.name, reader->header(), settings, plan_, load.definition, job_.limits);
    if (suited.has_doubtful_zone) {
      const std::string& zone = load.definition.zone;
      layout.rival_zone = zone.empty() ? Zone() : Zone::parse(zone);
    }
    layout.input = number;
    layout.source = static_cast<std::uint32_t>(load.sources.size());
    load.sources.push_back({input.name, std::move(fingerprint)});
    if (!layout_ || load.definition.elements.size() > known) reading_.stations->recognise();
    if (layout.has_cma_numbers) reading_.stations->expect_cma_numbers();
    reading_.written_names.insert(layout.header.names.begin(), layout.header.names.end());
    layout_ = std::make_shared<const Layout>(std::move(layout));
    reader_ = std::move(reader);
    if (reading_.first_layout) return;
    reading_.first_layout = layout_;
    reading_.first_options = settings.options().entries();
  }

  ReadOptions read_options(const Settings& settings) const {
    ReadOptions options(settings.options(), job_.limits);
    options.scratch = job_.scratch;
    options.insists_on_records = settings.is_given("records");
    if (is_sample_) options.wanted_bytes = sample_bytes;
    if (!settings.is_given("layout")) options.layout.clear();
    std::vector<std::string> named = settings.list("time-column");
    std::ranges::move(settings.list("station-column"), std::back_inserter(named));
    options.is_expected_name = [named = std::move(named)](std::string_view name) {
      return names_station_or_time(name) || std::ranges::count(named, name) != 0;
    };
    options.is_key_part = [keys = settings.list("key")](std::string_view name) {
      return names_part_of_time(name) || std::ranges::count(keys, name) != 0;
    };
    return options;
  }

  void read_piece(const Task& task, RowReader& rows, Records& records, Batch& batch) {
    const auto flush = [&] {
      if (task.previous.valid()) task.previous.wait();
      {
        const std::scoped_lock lock(results_mutex_);
        reading_.rows += batch.size();
        if (job_.refuses_overlap) overlap_.check(batch);
        if (task.bytes_before < step_sample_bytes) sample_times(batch);
        if (!rows.repeated.empty()) repeated_hours_.hold(batch, rows.repeated);
      }
      deliver(batch);
      rows.start(batch);
    };
    rows.start(batch);
    while (task.piece->read(records)) {
      rows.read(records, batch);
      if (!records.bad.empty() || records.comments != 0) set_aside(*task.layout, records);
      if (batch.size() >= most_batch_rows ||
          batch.size() * batch.columns.size() >= most_batch_cells)
        flush();
    }
    flush();
  }

  void sample_times(const Batch& batch) {
    if (is_sample_ || (job_.base && job_.base->definition->step != 0)) return;
    const bool is_first = reading_.first_rows.size() < 4 * step_sample_rows;
    for (std::size_t row = 0; is_first && row < std::min(batch.size(), step_sample_rows); ++row) {
      reading_.first_rows.emplace_back(batch.stations[row], batch.times[row]);
    }
  }

  void set_aside(const Layout& layout, Records& records) {
    if (!records.bad.empty() && !skips_bad_) {
      BadRow first = std::ranges::min(records.bad, {}, &BadRow::line);
      first.remedy += " To load the other rows, add --skip-bad.";
      throw first.error(layout.name);
    }
    const std::scoped_lock lock(results_mutex_);
    reading_.comments += records.comments;
    reading_.refused += records.bad.size();
    std::set<Example>& examples = reading_.refused_examples;
    for (BadRow& bad : records.bad) {
      examples.insert({layout.input, bad.line, std::move(bad.cause)});
      if (examples.size() > most_examples) examples.erase(std::prev(examples.end()));
    }
  }

  void deliver(const Batch& batch) {
    if (batch.empty() || is_sample_) return;
    if (job_.options.flag("dry-run")) {
      const Batch first = earliest_rows(batch);
      const std::scoped_lock lock(results_mutex_);
      reading_.preview.append(first);
      reading_.preview = earliest_rows(reading_.preview);
      return;
    }
    reading_.load->add(batch);
    const std::shared_lock lock(definition_mutex_);
    reading_.stations->gather(batch);
  }

  const Job& job_;
  const Findings& plan_;
  bool is_sample_;
  bool skips_bad_;
  bool midnights_are_dates_;
  Progress& progress_;
  Reading reading_;

  std::mutex turn_mutex_;  // guards this group, and what open() adds to reading_
  std::unique_ptr<RecordReader> reader_;
  std::shared_ptr<const Layout> layout_;
  std::uint32_t next_input_ = 0;
  std::uint64_t next_task_ = 0;
  std::uint64_t bytes_taken_ = 0;
  std::future<void> last_done_;
  std::exception_ptr failure_;
  std::uint64_t failed_task_ = 0;

  std::shared_mutex definition_mutex_;
  std::mutex results_mutex_;  // guards those below, and what rows add to reading_
  MidnightFindings midnights_;
  OverlapGuard overlap_;
  RepeatedHours repeated_hours_;
};

}  // namespace

Reading read_inputs(const Job& job, const Findings& plan, Reach reach, Progress& progress) {
  const Midnights meaning = midnights_of(job);
  if (meaning == Midnights::dates) {
    Pass pass(job, plan, reach, progress, true);
    Reading reading = pass.run();
    if (!pass.midnights().seen) return reading;
    if (!pass.midnights().has_other_instants) {
      reading.notes.emplace_back("Read midnights as dates; --midnights times keeps them as times.");
      return reading;
    }
    progress.begin("Reading again", job.bytes);
  }
  Pass pass(job, plan, reach, progress, false);
  Reading reading = pass.run();
  if (meaning == Midnights::unsettled && reach == Reach::whole)
    refuse_doubtful_midnights(job, reading, pass.midnights());
  return reading;
}

}  // namespace hymet
