#pragma once

#include <limits>
#include <span>

#include "observations/run.hpp"

namespace hymet {

/// Any number of consecutive rows of one station, known only by their summaries.
struct Digest {
  StationNumber station = 0;
  TimeRange span = TimeRange::none();
  std::uint64_t rows = 0;
  /// The least spacing_of() any of its runs.
  Micros spacing = std::numeric_limits<Micros>::max();
  /// One for each selected column. Only the sums may pass Summary::largest.
  std::span<Summary> summaries;
};

/// How far apart a run's rows are on average, allowing a tenth of one interval for a logger's
/// drift.
inline Micros spacing_of(TimeRange span, std::size_t rows) {
  if (rows < 2) return std::numeric_limits<Micros>::max();
  const auto intervals = static_cast<Micros>(rows - 1);
  const Micros length = span.last.micros() - span.first.micros();
  return (length + length / intervals / 10) / intervals;
}

/// A visitor that tells a back end how little it needs. A back end may treat it as any other.
class Skimmer : public RunVisitor {
 public:
  /// The places of the only columns whose bounds may_match() looks at.
  virtual std::span<const std::size_t> tested_columns() const = 0;

  /// Whether digests are worth making.
  virtual bool takes_digests() const = 0;
  /// Offers rows that all lie within the selected times. Their runs follow only if it is declined.
  virtual bool take(const Digest& digest) = 0;

  /// Whether a scan of one time may join stations' rows, for visit_across().
  virtual bool takes_cross_sections() const = 0;
  /// As visit(), but each row of the run is of its own station, and none can be skipped.
  virtual Next visit_across(Run& run, std::span<const StationNumber> stations) = 0;
};

}  // namespace hymet
