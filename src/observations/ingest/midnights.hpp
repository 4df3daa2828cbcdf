#pragma once

// Spreadsheets, databases and pandas fill a date up with 00:00:00. But a total that is stamped at
// midnight belongs to the day before, so the two readings are a day apart.

#include <string_view>

#include "observations/ingest/pass.hpp"

namespace hymet {

/// What a load's times show about the midnights among them that have no zone.
struct MidnightFindings {
  Occurrences seen;
  TimeRange days = TimeRange::none();
  bool has_other_instants = false;  ///< Beside which a midnight is plainly an instant too.

  MidnightFindings& operator+=(const MidnightFindings& other);
};

enum class Midnights : std::uint8_t { dates, times, unsettled };

/// What `--midnights` says, given or remembered. Else they are dates in a dataset of dates alone.
Midnights midnights_of(const Job& job);

/// Whether the text of a midnight gives it as the hour 24. `format` may be empty.
bool is_written_as_24(std::string_view text, std::string_view format, Micros local);

/// Throws if unsettled midnights leave it open which day a new dataset's totals belong to.
void refuse_doubtful_midnights(const Job& job, const Reading& reading,
                               const MidnightFindings& midnights);

}  // namespace hymet
