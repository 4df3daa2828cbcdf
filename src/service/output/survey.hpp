#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "service/output/subject.hpp"

namespace hymet::output {

/// The dimensions of an answer's time series, which one reading of it finds.
struct Survey {
  explicit Survey(const Subject& subject);

  std::vector<std::string> ids;
  std::vector<int> sizes;
  std::vector<Place> places;
  std::vector<std::size_t> widths;  ///< Each column's longest text.
  std::vector<Time> times;          ///< Of a grid: each once, in order.
  std::size_t row_count = 0;
  /// False where series by times would be nearly empty, or has too many times to remember.
  bool is_grid = true;
  bool has_dates = false;
  bool has_instants = false;

 private:
  void add_times(const CellSpan& span, std::size_t count);
  void settle_times();

  std::size_t settled_ = 0;  ///< How many of `times` are in order.
  std::size_t added_ = 0;    ///< Rows since they last all were.
  std::size_t next_ = 0;
};

/// The place of the first of `times` that is not before `time`. It is quick at or just after
/// `guess`, since most series repeat the times of those before them.
inline std::size_t place_among(std::span<const Time> times, Time time, std::size_t guess) {
  for (std::size_t at = guess; at < std::min(guess + 4, times.size()); ++at) {
    if (times[at] == time) return at;
  }
  return std::ranges::lower_bound(times, time) - times.begin();
}

}  // namespace hymet::output
