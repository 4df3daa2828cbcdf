#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "observations/query/slice.hpp"
#include "observations/skimmer.hpp"

namespace hymet {

enum class Flow : std::uint8_t {
  more,
  next_station,
  pause,  ///< A few more slices may come first, and must be taken.
  stop,   ///< No more slices come, and the scan is over.
};

/// Turns a table's runs into the slices that a plan chooses: by time, by place, by `--where`, and
/// by `--latest`. They come by station, then in key order.
class RowScan final : public Skimmer {
 public:
  using Visit = std::function<Flow(Slice&)>;

  /// Gives nothing to decline. It must not pause.
  using Take = std::function<std::optional<Flow>(const Digest&, const StationAttributes*)>;

  explicit RowScan(const RowPlan& plan);

  /// From now on, offers digests in place of slices where the plan chooses every row.
  void offer_digests(Take take);
  /// From now on, a slice may have rows of several stations, at one time.
  void allow_cross_sections() { allows_cross_sections_ = true; }

  /// Starts again. `stations` must outlive the scan.
  void start(std::span<const StationNumber> stations, const Period& period);
  /// Goes on until `visit` pauses, or sooner. Returns whether more may remain.
  bool resume(const Visit& visit);
  /// Goes on to the end.
  void finish(const Visit& visit) {
    while (resume(visit)) {
    }
  }

 private:
  Next visit(Run& run) override;
  bool may_match(std::span<const std::optional<Bounds>> bounds) override;
  std::span<const std::size_t> tested_columns() const override { return tested_columns_; }
  bool takes_digests() const override { return take_ != nullptr; }
  bool take(const Digest& digest) override;
  bool takes_cross_sections() const override;
  Next visit_across(Run& run, std::span<const StationNumber> stations) override;

  void note_tested_columns(const Condition& condition);
  Flow visit_stretch(Run& run, std::size_t first, std::size_t end, const StationAttributes* known);
  Flow visit_newest(Run& run, std::size_t first, std::size_t end, const StationAttributes* known);
  bool choose(Run& run, std::size_t first, std::size_t end, const StationAttributes* known);
  bool keep_chosen(const StationAttributes* known);
  bool keep_inside_box(const StationAttributes* known);
  bool keep_reported();
  bool resume_newest_times();
  bool scan();

  const RowPlan& plan_;
  Period period_;
  Selection selection_;
  ScanPosition position_;
  Slice slice_;
  const Visit* visit_ = nullptr;
  Take take_;
  bool allows_cross_sections_ = false;
  std::vector<std::size_t> tested_columns_;
  bool stopped_ = false;
  /// With extra keys, a station's newest time may have rows in several runs. The times are found
  /// first, then each is read forwards.
  std::deque<std::pair<StationNumber, Time>> newest_times_;
  StationNumber newest_station_ = 0;
};

}  // namespace hymet
