#pragma once

// Rows expire by whole UTC days. A day is due once its end and the last write to it are both past
// the dataset's `keep`. Expiry is a commit like any other, but destroys every version of its rows.

#include <optional>
#include <span>
#include <vector>

#include "observations/table.hpp"

namespace hymet {

/// The action of such a commit.
inline constexpr std::string_view expire_action = "expire";

/// One call of Table::expire().
struct RowExpiry {
  Micros now = 0;
  std::string user;
  bool only_lists = true;

  // Set by the table.
  std::vector<std::int64_t> days;  ///< From 1970, in order.
  std::uint64_t rows = 0;
  std::uint64_t freed_bytes = 0;  ///< What the disk got back at once.
};

/// Every date and instant of a UTC day.
constexpr TimeRange whole_day(std::int64_t day) {
  return {Time::date(day), Time::date(day + 1).previous()};
}
constexpr std::int64_t utc_day(Time time) { return floor_divide(time.micros(), micros_per_day); }

/// Those of a definition's expired stretches that overlap `times`.
std::span<const TimeRange> expired_within(const Definition& definition, TimeRange times);

/// Counts the rows within `times` of the runs that it visits.
class RowCounter final : public RunVisitor {
 public:
  explicit RowCounter(TimeRange times, std::uint64_t enough = UINT64_MAX)
      : times_(times), enough_(enough) {}

  Next visit(Run& run) override;
  std::uint64_t rows() const { return rows_; }

 private:
  TimeRange times_;
  std::uint64_t enough_;
  std::uint64_t rows_ = 0;
};

/// The selected rows, though it may stop counting at `enough`.
std::uint64_t count_rows(const Table& table, const Dataset& dataset, const Selection& selection,
                         std::uint64_t enough = UINT64_MAX);

/// Whether a day that has expired has been written to since.
bool is_loaded_again(const Table& table, const Dataset& dataset, std::int64_t day);

/// The dataset's expired stretches, less the days that have been written to since.
std::vector<TimeRange> still_expired(const Table& table, const Dataset& dataset);

/// For a read that has ended: throws Fault::expired if rows within `times` have expired since
/// `pinned` was found, so that the read may have missed some.
void refuse_expiry_since(const Table& table, const Dataset& pinned, TimeRange times);

/// Adds a stretch to others that are in order and start no later, joining those that touch.
void append_stretch(std::vector<TimeRange>& stretches, TimeRange next);

}  // namespace hymet
