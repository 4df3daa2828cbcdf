#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/batch.hpp"

namespace hymet {

/// No number of a column lies outside these; both are absent if it has no number.
struct Bounds {
  Cell min;
  Cell max;

  void include(Bounds other);
};

/// The plain numbers (traces included) of one column of a run, as mantissas at one scale. The
/// other fields mean nothing when `count` is 0.
struct Summary {
  /// No mantissa is beyond this, so that a run's sum fits.
  static constexpr std::int64_t largest = std::int64_t{1} << 54;

  std::uint32_t count = 0;
  int scale = 0;
  std::int64_t min = 0;
  std::int64_t max = 0;
  std::int64_t sum = 0;
  /// Where one is false, that bound holds but no number may reach it.
  bool has_min = true;
  bool has_max = true;

  Bounds bounds() const {
    return count == 0 ? Bounds() : Bounds{Cell::number(min, scale), Cell::number(max, scale)};
  }
};

/// Consecutive rows of one station in key order, decoded only as far as they are asked for.
/// Columns are named by their place in Selection::columns. Valid only during RunVisitor::visit().
class Run {
 public:
  static constexpr std::size_t max_rows = 256;

  virtual ~Run() = default;

  StationNumber station() const { return station_; }
  /// At least 1, and at most max_rows.
  std::size_t size() const { return size_; }
  /// The times of the first and last rows.
  TimeRange span() const { return span_; }

  /// The first row that is not before `time`, or size(). Cheaper than reading the times.
  virtual std::size_t lower_bound(Time time) = 0;
  /// Fill `out` from row `first` on. Reading a few rows costs less than reading them all.
  virtual void read_times(std::size_t first, std::span<Time> out) = 0;
  virtual void read(std::size_t column, std::size_t first, std::span<Cell> out) = 0;
  /// One row's cell in each of the first `out.size()` columns.
  virtual void read_row(std::size_t row, std::span<Cell> out);
  /// The pool of the cells read so far, which stays in one place.
  /// A withdrawn cell may be read, and means absent.
  virtual const TextPool& texts() const = 0;

  /// Describes every row without decoding them. Returns false where the back end cannot, as for a
  /// column with texts, noted cells or numbers that share no scale.
  virtual bool summarise(std::size_t column, Summary& out) = 0;
  virtual std::optional<Bounds> bounds(std::size_t column);

 protected:
  StationNumber station_ = 0;
  std::size_t size_ = 0;
  TimeRange span_;
};

class RunVisitor {
 public:
  enum class Next : std::uint8_t {
    more,
    next_station,  ///< Skip the rest of this station.
    pause,         ///< End the scan soon. A few more runs may come first, and must be taken.
  };

  virtual ~RunVisitor() = default;
  virtual Next visit(Run& run) = 0;

  /// Lets a back end skip many runs at once. `bounds` has an entry for each selected column, which
  /// is empty where nothing is known, as for a column with texts or noted cells.
  virtual bool may_match(std::span<const std::optional<Bounds>> /*bounds*/) { return true; }
};

}  // namespace hymet
