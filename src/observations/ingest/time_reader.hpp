#pragma once

#include <optional>
#include <string>

#include "formats/records.hpp"
#include "observations/ingest/findings.hpp"
#include "observations/ingest/layout.hpp"
#include "observations/ingest/midnights.hpp"

namespace hymet {

/// The instants that a row's time may be. They differ only in an hour that the clocks repeated.
struct RowTime {
  Time earlier;
  Time later;
};

/// Reads the times of one input's rows.
class TimeReader {
 public:
  /// The layout must outlive it.
  TimeReader(const Layout& layout, const Findings& plan, bool midnights_are_dates);

  /// Gives nothing for a time that is unreadable or does not exist, and problem() then says why.
  /// Throws if the time needs a zone and there is none, or two that differ.
  std::optional<RowTime> read(const Records& records, std::size_t row);
  const BadRow& problem() const { return problem_; }

  DateOrderFindings findings;
  ClockFindings clocks;
  MidnightFindings midnights;
  bool has_zoneless_times = false;

 private:
  /// Where the last text has its time of day, and the instant at which that day starts.
  struct Day {
    std::size_t clock_at;
    std::size_t clock_length;
    Micros start;
  };

  std::optional<RowTime> read_anew(std::string_view text, std::uint64_t line);
  void remember_day(const WrittenTime& written);
  std::string_view joined(const Records& records, std::size_t row);
  std::string_view respelled_date(std::string_view field, std::uint64_t line);
  std::string_view respelled_clock(std::string_view field);
  bool is_serial(std::string_view text) const;
  std::optional<WrittenTime> parse(std::string_view text, std::uint64_t line);
  std::optional<WrittenTime> parse_like_last(std::string_view text) const;
  /// Notes what the time shows, and makes a date of a midnight that is to be one.
  void screen_midnight(WrittenTime& time, std::string_view text, std::uint64_t line);
  std::optional<RowTime> place(const WrittenTime& time, std::string_view text, std::uint64_t line);

  const Layout& layout_;
  /// The format leaves it open how a time of day in a column of its own is written.
  bool has_free_clock_;
  std::size_t clock_digits_ = 0;  ///< 4 or 6 where that column is called `hhmm` or `hhmmss`.
  bool has_hour_column_ = false;  ///< It is called `hour`, so `0.5` is no fraction of a day.
  bool midnights_are_dates_;
  std::string joined_;
  std::string respelled_;
  std::string last_text_;
  std::optional<RowTime> last_time_;
  std::optional<WrittenTime> last_written_;  ///< By read_anew().
  std::optional<Day> day_;                   ///< Only for a day that has one offset throughout.
  /// Local times in this range have one offset, and no clock change is near.
  Zone::Stretch steady_{0, 0, 0};
  BadRow problem_;
};

}  // namespace hymet
